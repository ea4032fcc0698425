locals {
  name   = "myfarm"
  region = "eu-west-1"
}

provider "aws" {
  region = local.region
}

module "farm" {
  source = "../collections/ansible_collections/honeyfarm/deploy/terraform/aws"

  name       = local.name
  zones      = ["${local.region}a", "${local.region}b"]
  image      = "the id that make image printed"
  pool_sizes = { lb = 2, nginx = 2, decoy = 1, monitor = 1 }

  ssh_public_key = file("${path.root}/../.state/id_ed25519.pub")
}

# The playbooks and inventory.sh read these.
output "nodes" { value = module.farm.nodes }
output "outdated" { value = module.farm.outdated }
output "inventory" { value = { name = local.name, region = local.region } }
output "endpoints" { value = module.farm.endpoints }
