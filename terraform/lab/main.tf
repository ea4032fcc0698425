terraform {
  required_version = ">= 1.9, < 2.0"

  backend "local" {
    path = "../../.state/lab/terraform.tfstate"
  }
}

locals {
  state_dir = "${path.root}/../../.state/lab"
}

module "farm" {
  source = "../lxd"

  pool_sizes      = var.pool_sizes
  ssh_public_key  = file("${local.state_dir}/id_ed25519.pub")
  known_hosts_dir = "${local.state_dir}/known_hosts"
}
