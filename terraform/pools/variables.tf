variable "name" {
  description = "Start of every node's name."
  type        = string

  # With "-65535" it must fit the 32 characters of an AWS target group's name.
  validation {
    condition     = can(regex("^[a-z]([a-z0-9-]{0,24}[a-z0-9])?$", var.name))
    error_message = "Use up to 26 lowercase letters, digits and hyphens, starting with a letter and not ending with a hyphen."
  }
}

variable "pool_sizes" {
  description = "Number of nodes of each kind."
  type        = map(number)

  validation {
    condition     = alltrue([for kind in keys(var.pool_sizes) : contains(keys(local.kinds), kind)])
    error_message = "The kinds of node are ${join(", ", keys(local.kinds))}."
  }

  validation {
    condition     = alltrue([for size in var.pool_sizes : contains(range(var.pool_capacity + 1), size)])
    error_message = "Give each pool a whole number of nodes from 0 to ${var.pool_capacity}."
  }

  validation {
    condition     = try(var.pool_sizes.lb >= var.fewest_balancers, true)
    error_message = "The farm is reached through its balancers: make lb at least ${var.fewest_balancers}."
  }
}

variable "pool_capacity" {
  description = "Most nodes that the platform has room for in one pool."
  type        = number
}

variable "fewest_balancers" {
  description = "Fewest balancers that the platform needs."
  type        = number
}

variable "published_ports" {
  description = "Ports of the balancers that clients reach."
  type        = set(number)

  validation {
    condition     = alltrue([for port in var.published_ports : port >= 1 && port <= 65535 && floor(port) == port && port != 22])
    error_message = "Give whole numbers from 1 to 65535, and not SSH's port 22."
  }
}

variable "ssh_public_key" {
  description = "OpenSSH public key that may log in to every node."
  type        = string

  validation {
    condition     = can(regex("^(ssh|ecdsa|sk)-[^ ]+ [A-Za-z0-9+/=]+( [^\n]*)?$", trimspace(var.ssh_public_key)))
    error_message = "Give the one line of a .pub file, such as \"ssh-ed25519 AAAA...\", and never the private key."
  }
}
