# Plans for a cluster and for virtual machines, with LXD's answers mocked.
mock_provider "external" {}

override_data {
  target = data.external.platform
  values = {
    result = {
      fingerprint  = "f00d"
      image_type   = "virtual-machine"
      network      = "farm"
      network_type = "ovn"
      subnet       = "10.9.0.1/24"
      last_host    = "254"
      members      = "a b c"
    }
  }
}

override_data {
  target = data.external.stamps
  values = {
    result = {
      "f-lb-1/created"    = "1", "f-lb-1/started" = "1"
      "f-nginx-1/created" = "1", "f-nginx-1/started" = "1"
      "f-nginx-2/created" = "1", "f-nginx-2/started" = "1"
      "f-decoy-1/created" = "1", "f-decoy-1/started" = "1"
    }
  }
}

variables {
  name            = "f"
  pool_sizes      = { nginx = 2, decoy = 1 }
  instance_type   = "virtual-machine"
  members         = ["a", "b"]
  decoy_members   = ["c"]
  ssh_public_key  = "ssh-ed25519 AAAA test"
  known_hosts_dir = "unused"
}

run "decoy_hosts_have_members_of_their_own" {
  command = plan

  assert {
    condition     = { for name, node in terraform_data.instance : name => node.input.member } == { f-lb-1 = "a", f-nginx-1 = "b", f-nginx-2 = "a", f-decoy-1 = "c" }
    error_message = "A pool must span the members, and decoy hosts must stay apart."
  }

  assert {
    condition     = alltrue([for node in terraform_data.instance : node.input.type == "virtual-machine"])
    error_message = "Every node must be a virtual machine."
  }
}

run "a_shared_member" {
  command = plan

  variables {
    decoy_members = ["b", "c"]
  }

  expect_failures = [var.decoy_members]
}

run "no_member_for_decoy_hosts" {
  command = plan

  variables {
    decoy_members = []
  }

  expect_failures = [var.decoy_members]
}

run "members_left_to_lxd" {
  command = plan

  variables {
    members       = []
    decoy_members = []
  }

  expect_failures = [data.external.platform]
}

run "an_unknown_member" {
  command = plan

  variables {
    members = ["a", "d"]
  }

  expect_failures = [data.external.platform]
}
