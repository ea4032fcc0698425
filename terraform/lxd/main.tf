locals {
  # A pool owns a block of 10 addresses, so resizing one never moves another's nodes.
  pools = {
    lb       = { group = "loadbalancers", block = 0, size = 1 }
    nginx    = { group = "nginx", block = 1, size = 2 }
    apache   = { group = "apache", block = 2, size = 2 }
    lighttpd = { group = "lighttpd", block = 3, size = 2 }
    decoy    = { group = "decoy_hosts", block = 4, size = 1 }
    monitor  = { group = "monitors", block = 5, size = 1 }
  }

  nodes = merge([
    for kind, pool in local.pools : {
      for index in range(lookup(var.pool_sizes, kind, pool.size)) : "${var.name}-${kind}-${index + 1}" => {
        group   = pool.group
        address = cidrhost(data.external.platform.result.subnet, var.first_host + 10 * pool.block + index + 1)
        ports   = [for port in var.published_ports : port if kind == "lb" && index == 0]
      }
    }
  ]...)

  # Each is the body of the request that asks LXD for the instance.
  requests = {
    for name, node in local.nodes : name => {
      name     = name
      source   = { type = "image", fingerprint = data.external.platform.result.fingerprint }
      profiles = [data.external.platform.result.profile]
      config = {
        "user.honeyfarm.farm"    = var.name
        "user.honeyfarm.group"   = node.group
        "user.honeyfarm.ssh_key" = trimspace(var.ssh_public_key)
      }
      devices = merge(
        { eth0 = { type = "nic", name = "eth0", network = data.external.platform.result.network, "ipv4.address" = node.address } },
        {
          for port in node.ports : "port-${port}" => {
            type           = "proxy"
            listen         = "tcp:127.0.0.1:${port}"
            connect        = "tcp:127.0.0.1:${port}"
            proxy_protocol = "true"
          }
        },
      )
    }
  }
}

data "external" "platform" {
  program = ["${path.module}/scripts/read-platform.sh", var.image]
}

# terraform_data cannot refresh itself, so drift is found through stamps. Creating or starting an instance
# leaves a stamp on it. This reads the stamp back while the instance is as requested, and gives a new one
# when it is not, which makes Terraform do the step again.
data "external" "stamps" {
  program = ["${path.module}/scripts/read-stamps.sh"]
  query   = { requests = jsonencode(values(local.requests)) }
}

resource "terraform_data" "instance" {
  for_each = local.requests

  triggers_replace = {
    request = each.value
    stamp   = data.external.stamps.result["${each.key}/created"]
  }

  provisioner "local-exec" {
    interpreter = ["${path.module}/scripts/instance.sh", "create"]
    command     = each.key
    environment = { REQUEST = jsonencode(each.value), STAMP = self.triggers_replace.stamp }
    quiet       = true
  }

  provisioner "local-exec" {
    when        = destroy
    interpreter = ["${path.module}/scripts/instance.sh", "delete"]
    command     = each.key
    quiet       = true
  }
}

resource "terraform_data" "running" {
  for_each = local.requests

  triggers_replace = {
    instance        = terraform_data.instance[each.key].id
    known_hosts_dir = abspath(var.known_hosts_dir)
    stamp           = data.external.stamps.result["${each.key}/started"]
  }

  provisioner "local-exec" {
    interpreter = ["${path.module}/scripts/instance.sh", "start"]
    command     = each.key
    environment = {
      REQUEST         = jsonencode(each.value)
      STAMP           = self.triggers_replace.stamp
      KNOWN_HOSTS_DIR = self.triggers_replace.known_hosts_dir
    }
    quiet = true
  }
}
