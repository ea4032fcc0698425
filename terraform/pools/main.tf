# What every platform shares: the kinds of node, their names, and the checks of the core inputs.
terraform {
  required_version = ">= 1.9, < 2.0"
}

locals {
  kinds = {
    lb       = { order = 0, group = "loadbalancers" }
    nginx    = { order = 1, group = "nginx" }
    apache   = { order = 2, group = "apache" }
    lighttpd = { order = 3, group = "lighttpd" }
    decoy    = { order = 4, group = "decoy_hosts" }
    monitor  = { order = 5, group = "monitors" }
  }

  nodes = merge([
    for kind, pool in local.kinds : {
      for index in range(lookup(var.pool_sizes, kind, kind == "lb" ? var.fewest_balancers : 0)) :
      "${var.name}-${kind}-${index + 1}" => merge(pool, {
        kind  = kind
        index = index
        role  = contains(["nginx", "apache", "lighttpd"], kind) ? "web" : kind
      })
    }
  ]...)
}
