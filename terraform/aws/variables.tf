variable "name" {
  description = "Start of every node's name, as in honeyfarm-nginx-1."
  type        = string
  default     = "honeyfarm"
  nullable    = false

  validation {
    condition     = !can(regex("^(internal|sg)(-|$)", var.name))
    error_message = "AWS reserves names that start with \"internal-\" and \"sg-\". Choose another."
  }
}

variable "pool_sizes" {
  description = "Number of lb, nginx, apache, lighttpd, decoy and monitor nodes. A kind that is left out has none, except that there are two balancers."
  type        = map(number)
  default     = { lb = 2, nginx = 2, decoy = 1, monitor = 1 }
  nullable    = false
}

variable "ssh_public_key" {
  description = "OpenSSH public key that may log in to every node as admin."
  type        = string
  nullable    = false

  validation {
    condition     = !can(regex("^\\s*(ecdsa|sk)-", var.ssh_public_key))
    error_message = "EC2 takes only Ed25519 and RSA keys. Make one with: ssh-keygen -t ed25519"
  }
}

variable "image" {
  description = "Id of the AMI that Packer built. Only new nodes take a new image."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^ami-([0-9a-f]{8}|[0-9a-f]{17})$", var.image))
    error_message = "Give the id that Packer printed, such as ami-0123456789abcdef0."
  }
}

variable "published_ports" {
  description = "Ports that the network load balancer passes to the same ports of HAProxy. A PROXY header carries the client's address."
  type        = set(number)
  default     = [80, 443]
  nullable    = false

  validation {
    condition     = length(var.published_ports) > 0
    error_message = "Publish at least one port: the balancers have no public address of their own."
  }
}

variable "instance_type" {
  description = "EC2 instance type, on x86-64. Only new nodes take a new type."
  type        = string
  default     = "m7i.large"
  nullable    = false

  validation {
    condition     = alltrue([for type in concat([var.instance_type], values(var.instance_types)) : can(regex("^[a-z0-9-]+\\.[a-z0-9-]+$", type)) && !can(regex("^(a1|[a-z]+[0-9]+g[a-z]*)\\.", type))])
    error_message = "Give EC2 types with an x86-64 processor, such as m7i.large. The packages are not built for Graviton."
  }
}

variable "instance_types" {
  description = "Other instance types for some kinds of node, such as `{ lb = \"c7i.large\" }`."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = length(setsubtract(keys(var.instance_types), concat(["lb"], keys(var.pool_sizes)))) == 0
    error_message = "Name only kinds of node that pool_sizes has."
  }
}

variable "zones" {
  description = "Two to four availability zones, which take each pool's nodes in turn. Add a new one at the end."
  type        = list(string)
  nullable    = false

  validation {
    condition     = contains([2, 3, 4], length(var.zones)) && length(distinct(var.zones)) == length(var.zones)
    error_message = "Name two to four different zones, such as [\"eu-west-1a\", \"eu-west-1b\"]."
  }
}

variable "cidr" {
  description = "Addresses of the VPC that is made when `network` is not given."
  type        = string
  default     = "10.188.0.0/16"
  nullable    = false

  validation {
    condition     = can(cidrnetmask(var.cidr)) && can(regex("/(1[6-9]|2[0-2])$", var.cidr))
    error_message = "Give an IPv4 network from /16 to /22, such as 10.188.0.0/16."
  }
}

variable "network" {
  description = "Your own VPC: `vpc_id`, and in `subnets` for each zone a `public_id`, a `private_id` with a way out, and a free `decoy_cidr`. The module always makes the decoy subnets itself."
  type = object({
    vpc_id  = string
    subnets = map(object({ public_id = string, private_id = string, decoy_cidr = string }))
  })
  default = null

  validation {
    condition     = var.network == null ? true : toset(keys(var.network.subnets)) == toset(var.zones)
    error_message = "Give network.subnets one entry for each of the zones, under the zone's name."
  }

  validation {
    condition     = var.network == null ? true : alltrue([for zone in var.network.subnets : can(cidrnetmask(zone.decoy_cidr))])
    error_message = "Give each decoy_cidr as an IPv4 network that is free in the VPC, such as 10.0.240.0/26."
  }
}

variable "client_cidrs" {
  description = "Networks that may reach the published ports."
  type        = set(string)
  default     = ["0.0.0.0/0"]
  nullable    = false

  validation {
    condition     = alltrue([for cidr in var.client_cidrs : can(cidrnetmask(cidr))])
    error_message = "Give IPv4 networks, such as 198.51.100.0/24."
  }
}

variable "ssh_cidrs" {
  description = "Networks from which the controller reaches the nodes' private addresses. With none, an EC2 Instance Connect Endpoint is made, and is the only way in."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for cidr in var.ssh_cidrs : can(cidrnetmask(cidr)) && can(regex("/(1[6-9]|2[0-9]|3[0-2])$", cidr))])
    error_message = "SSH is never open to the world. Give IPv4 networks no wider than /16, such as 10.20.0.5/32."
  }
}

variable "node_ports" {
  description = "Ports between nodes, if the inventory changes them: `web` for the web servers, `agent` for `agent_port`, and `feed` for what the monitor calls."
  type = object({
    web   = optional(set(number), [80, 443])
    agent = optional(number, 7443)
    feed  = optional(number, 7444)
  })
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for port in setunion(var.node_ports.web, [var.node_ports.agent, var.node_ports.feed]) : port >= 1 && port <= 65535 && floor(port) == port && port != 22])
    error_message = "Give whole numbers from 1 to 65535, and not SSH's port 22."
  }
}

variable "disk_size" {
  description = "Size of each node's disk, in GiB."
  type        = number
  default     = 30
  nullable    = false

  validation {
    condition     = var.disk_size >= 10 && floor(var.disk_size) == var.disk_size
    error_message = "Give a whole number from 10 up."
  }
}

variable "kms_key_arn" {
  description = "KMS key that encrypts new nodes' disks, in place of the account's default key."
  type        = string
  default     = null

  validation {
    condition     = var.kms_key_arn == null || can(regex("^arn:[^:]+:kms:[^:]+:[0-9]+:key/", var.kms_key_arn))
    error_message = "Give the key's ARN, and not its id or alias."
  }
}

variable "instance_profile" {
  description = "IAM instance profile for web nodes, if the site needs one. No other node ever has one."
  type        = string
  default     = null
}

variable "deletion_protection" {
  description = "Keep the network load balancer, and so the farm's public name, from being deleted."
  type        = bool
  default     = true
  nullable    = false
}

variable "tags" {
  description = "Tags for all that is made."
  type        = map(string)
  default     = {}
  nullable    = false
}
