module "pools" {
  source = "../pools"

  name             = var.name
  pool_sizes       = var.pool_sizes
  pool_capacity    = var.pool_capacity
  fewest_balancers = 1
  published_ports  = var.published_ports
  ssh_public_key   = var.ssh_public_key
}

locals {
  remote   = trimsuffix(var.remote, ":")
  platform = data.external.platform.result

  nodes = {
    for name, node in module.pools.nodes : name => merge(node, {
      # A pool owns a block of addresses, so resizing one never moves another's nodes.
      address = cidrhost(local.platform.subnet, var.first_host + var.pool_capacity * node.order + node.index + 1)
      member  = try(node.role == "decoy" ? element(var.decoy_members, node.index) : element(var.members, node.order + node.index), "")
    })
  }

  # A node keeps what it was made from until it is replaced. It is outdated when this has changed since.
  builds = {
    for name, node in local.nodes : name => { image = local.platform.fingerprint, type = var.instance_type, member = node.member }
  }

  # Each is the body of the request that asks LXD for the instance, but for its build.
  requests = {
    for name, node in local.nodes : name => {
      name     = name
      profiles = [var.profile]
      config   = { "user.honeyfarm.farm" = var.name, "user.honeyfarm.group" = node.group }
      devices  = { eth0 = { type = "nic", name = "eth0", network = local.platform.network, "ipv4.address" = node.address } }
    }
  }

  ports = {
    for name, node in local.nodes : name => merge(
      {
        for port in module.pools.published_ports : "port-${port}" => {
          type = "proxy", listen = "tcp:127.0.0.1:${port}", connect = "tcp:127.0.0.1:${port}", proxy_protocol = "true"
        } if node.kind == "lb" && node.index == 0
      },
      {
        for port in compact([var.console_port]) : "port-${port}" => {
          type = "proxy", listen = "tcp:127.0.0.1:${port}", connect = "tcp:127.0.0.1:8090"
        } if node.kind == "monitor" && node.index == 0
      },
    )
  }
}

data "external" "platform" {
  program = ["${path.module}/scripts/read-platform.sh", local.remote, var.profile, var.image]

  lifecycle {
    postcondition {
      condition     = self.result.image_type == var.instance_type
      error_message = "The image ${var.image} is for a ${self.result.image_type}. Build one for a ${var.instance_type}, or change instance_type."
    }

    postcondition {
      condition     = var.first_host + 6 * var.pool_capacity <= tonumber(self.result.last_host)
      error_message = "The network ${self.result.network} has fixed addresses only up to host number ${self.result.last_host}. Lower first_host or pool_capacity, or use a larger network."
    }

    postcondition {
      condition     = length(setsubtract(concat(var.members, var.decoy_members), split(" ", self.result.members))) == 0
      error_message = self.result.members == "" ? "This LXD is no cluster. Leave members and decoy_members out." : "The cluster's members are ${self.result.members}. Name only those."
    }

    postcondition {
      condition     = self.result.members == "" || length(var.members) > 0
      error_message = "LXD would put decoy hosts beside web nodes. Share the cluster's members (${self.result.members}) between members and decoy_members."
    }

    postcondition {
      condition     = self.result.network_type != "bridge" || length(distinct(concat(var.members, var.decoy_members))) < 2
      error_message = "The bridge ${self.result.network} does not join one member to another. Put the profile's eth0 on an OVN network."
    }
  }
}

# terraform_data cannot refresh itself, so drift is found through stamps. Creating or starting an instance
# leaves a stamp on it. This reads the stamp back while the instance is as requested, and gives a new one
# when it is not, which makes Terraform do the step again.
data "external" "stamps" {
  program = ["${path.module}/scripts/read-stamps.sh", local.remote]
  query   = { requests = jsonencode(values(local.requests)), ports = jsonencode(local.ports) }
}

resource "terraform_data" "instance" {
  for_each = local.requests

  input = local.builds[each.key]

  triggers_replace = {
    remote  = local.remote
    request = each.value
    build   = var.replace_outdated ? local.builds[each.key] : null
    stamp   = data.external.stamps.result["${each.key}/created"]
  }

  lifecycle {
    ignore_changes = [input]
  }

  provisioner "local-exec" {
    interpreter = ["${path.module}/scripts/instance.sh", "create", local.remote]
    command     = each.key
    environment = {
      REQUEST = jsonencode(each.value)
      BUILD   = jsonencode(self.input)
      STAMP   = self.triggers_replace.stamp
    }
    quiet = true
  }

  provisioner "local-exec" {
    when        = destroy
    interpreter = ["${path.module}/scripts/instance.sh", "delete", self.triggers_replace.remote]
    command     = each.key
    quiet       = true
  }
}

# All that can change while the node serves.
resource "terraform_data" "running" {
  for_each = local.requests

  triggers_replace = {
    instance        = terraform_data.instance[each.key].id
    ports           = local.ports[each.key]
    ssh_key         = module.pools.ssh_public_key
    known_hosts_dir = abspath(var.known_hosts_dir)
    stamp           = data.external.stamps.result["${each.key}/started"]
  }

  provisioner "local-exec" {
    interpreter = ["${path.module}/scripts/instance.sh", "start", local.remote]
    command     = each.key
    environment = {
      PORTS           = jsonencode(self.triggers_replace.ports)
      SSH_KEY         = self.triggers_replace.ssh_key
      STAMP           = self.triggers_replace.stamp
      KNOWN_HOSTS_DIR = self.triggers_replace.known_hosts_dir
    }
    quiet = true
  }
}
