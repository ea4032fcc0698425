terraform {
  required_version = ">= 1.9, < 2.0"

  backend "local" {
    path = "../../.state/lab/terraform.tfstate"
  }
}

module "farm" {
  source = "../lxd"

  pool_sizes       = merge({ lb = 1, nginx = 2, apache = 2, lighttpd = 2, decoy = 1, monitor = 1 }, var.pool_sizes)
  published_ports  = [8081, 8082, 8083, 8441, 8442, 8443]
  console_port     = 8090
  replace_outdated = true
  ssh_public_key   = var.ssh_public_key
  known_hosts_dir  = "${path.root}/../../.state/lab/known_hosts"
}
