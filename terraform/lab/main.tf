terraform {
  required_version = ">= 1.9, < 2.0"

  backend "local" {
    path = "../../.state/lab/terraform.tfstate"
  }
}

module "farm" {
  source = "../lxd"

  pool_sizes      = var.pool_sizes
  ssh_public_key  = var.ssh_public_key
  known_hosts_dir = "${path.root}/../../.state/lab/known_hosts"
}
