variable "name" {
  description = "Start of every node's name, as in honeyfarm-nginx-1."
  type        = string
  default     = "honeyfarm"
  nullable    = false
}

variable "pool_sizes" {
  description = "Number of lb, nginx, apache, lighttpd, decoy and monitor nodes. A kind that is left out has none, except that there is one balancer."
  type        = map(number)
  default     = { lb = 2, nginx = 2, decoy = 1, monitor = 1 }
  nullable    = false
}

variable "ssh_public_key" {
  description = "OpenSSH public key that may log in to every node as root."
  type        = string
  nullable    = false
}

variable "image" {
  description = "Alias of the LXD image that Packer built. Only new nodes take a new image."
  type        = string
  default     = "honeyfarm"
  nullable    = false
}

variable "published_ports" {
  description = "Ports of the first balancer to publish on its host's 127.0.0.1. A PROXY header carries the client's address."
  type        = set(number)
  default     = []
  nullable    = false

  validation {
    condition     = var.instance_type == "container" || length(var.published_ports) == 0
    error_message = "LXD cannot publish a virtual machine's port in this way. Leave published_ports out, and use the nodes' addresses."
  }
}

variable "instance_type" {
  description = "`container` or `virtual-machine`. The image must be of the same type."
  type        = string
  default     = "container"
  nullable    = false

  validation {
    condition     = contains(["container", "virtual-machine"], var.instance_type)
    error_message = "Give \"container\" or \"virtual-machine\"."
  }
}

variable "known_hosts_dir" {
  description = "Folder that receives each node's SSH host key, in a known_hosts file named after the node."
  type        = string
  nullable    = false
}

variable "remote" {
  description = "The LXD server or cluster, by its name in `lxc remote list`."
  type        = string
  default     = "local"
  nullable    = false

  validation {
    condition     = can(regex("^[A-Za-z0-9][A-Za-z0-9._-]*:?$", var.remote))
    error_message = "Give a name from \"lxc remote list\", and not a URL. \"lxc remote add NAME URL\" makes one."
  }
}

variable "profile" {
  description = "LXD profile of every node. It sets `user.honeyfarm.managed`, and has a root disk and an `eth0` on a managed network."
  type        = string
  default     = "honeyfarm"
  nullable    = false
}

variable "members" {
  description = "Cluster members that take balancers, web nodes and monitors in turn."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "decoy_members" {
  description = "Cluster members that take decoy hosts in turn, and no other node."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = length(setintersection(var.members, var.decoy_members)) == 0
    error_message = "Attackers' programs run on decoy hosts. Name no member in both members and decoy_members."
  }

  validation {
    condition     = length(var.members) == 0 || length(var.decoy_members) > 0 || try(var.pool_sizes.decoy == 0, true)
    error_message = "Decoy hosts need a cluster member of their own. Name one in decoy_members."
  }
}

variable "first_host" {
  description = "Host number on the network that stays free for the balancers' virtual address. Six blocks of `pool_capacity` addresses follow it."
  type        = number
  default     = 10
  nullable    = false

  validation {
    condition     = var.first_host >= 2 && floor(var.first_host) == var.first_host
    error_message = "Give a whole number from 2 up: the first address is the gateway's."
  }
}

variable "pool_capacity" {
  description = "Most nodes that one pool can hold. Changing it moves, and so replaces, all nodes but the balancers."
  type        = number
  default     = 10
  nullable    = false

  validation {
    condition     = contains(range(1, 101), var.pool_capacity)
    error_message = "Give a whole number from 1 to 100."
  }
}

variable "console_port" {
  description = "Port of its host's 127.0.0.1 on which to publish the first monitor's console."
  type        = number
  default     = null

  validation {
    condition     = var.console_port == null ? true : var.console_port >= 1 && var.console_port <= 65535 && floor(var.console_port) == var.console_port && !contains(var.published_ports, var.console_port)
    error_message = "Give a whole number from 1 to 65535 that is not in published_ports."
  }

  validation {
    condition     = var.instance_type == "container" || var.console_port == null
    error_message = "LXD cannot publish a virtual machine's port in this way. Leave console_port out, and forward the port over SSH."
  }
}

variable "replace_outdated" {
  description = "Replace all outdated nodes at once. This takes the farm down, and is meant for a lab."
  type        = bool
  default     = false
  nullable    = false
}
