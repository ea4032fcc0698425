variable "name" {
  description = "Start of every instance's name, as in honeyfarm-nginx-1."
  type        = string
  default     = "honeyfarm"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{0,39}$", var.name))
    error_message = "Use up to 40 lowercase letters, digits and hyphens, starting with a letter."
  }
}

variable "image" {
  description = "Alias of the LXD image that Packer built. Nodes are replaced when it names a new image."
  type        = string
  default     = "honeyfarm"
  nullable    = false
}

variable "pool_sizes" {
  description = "Number of nodes of each kind. A kind that is left out keeps its default."
  type        = map(number)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for kind in keys(var.pool_sizes) : contains(keys(local.pools), kind)])
    error_message = "The kinds of node are ${join(", ", keys(local.pools))}."
  }

  validation {
    condition     = alltrue([for size in var.pool_sizes : contains(range(10), size)])
    error_message = "Give each pool a whole number of nodes from 0 to 9."
  }

  validation {
    condition     = lookup(var.pool_sizes, "lb", 1) != 0
    error_message = "The farm is reached through its balancers: make lb at least 1."
  }
}

variable "first_host" {
  description = "Host number on the bridge after which this farm's 60 addresses lie."
  type        = number
  default     = 10
  nullable    = false

  validation {
    condition     = contains(range(1, 141), var.first_host)
    error_message = "Give a whole number from 1 to 140: addresses from .200 up belong to DHCP."
  }
}

variable "published_ports" {
  description = "Ports of the first balancer to publish on the host's 127.0.0.1. A PROXY header carries the client's address."
  type        = set(number)
  default     = [8081, 8082, 8083, 8441, 8442, 8443]
  nullable    = false

  validation {
    condition     = alltrue([for port in var.published_ports : port >= 1 && port <= 65535 && floor(port) == port])
    error_message = "Give whole numbers from 1 to 65535."
  }
}

variable "ssh_public_key" {
  description = "OpenSSH public key that may log in to every node as root."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^(ssh|ecdsa|sk)-[^ ]+ [A-Za-z0-9+/=]+( [^\n]*)?$", trimspace(var.ssh_public_key)))
    error_message = "Give the one line of a .pub file, such as \"ssh-ed25519 AAAA...\", and never the private key."
  }
}

variable "known_hosts_dir" {
  description = "Folder that receives each node's SSH host key, in a known_hosts file named after the node."
  type        = string
  nullable    = false
}
