locals {
  name   = "myfarm"
  remote = "local"
}

module "farm" {
  source = "../collections/ansible_collections/honeyfarm/deploy/terraform/lxd"

  name       = local.name
  remote     = local.remote
  image      = "myfarm"
  pool_sizes = { lb = 2, nginx = 2, decoy = 1, monitor = 1 }
  first_host = 70

  ssh_public_key  = file("${path.root}/../.state/id_ed25519.pub")
  known_hosts_dir = "${path.root}/../.state/known_hosts"
}

# The playbooks and inventory.sh read these.
output "nodes" { value = module.farm.nodes }
output "outdated" { value = module.farm.outdated }
output "inventory" { value = { name = local.name, remote = local.remote } }
output "virtual_address" { value = module.farm.virtual_address }
