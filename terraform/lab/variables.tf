variable "pool_sizes" {
  description = "Number of lb, nginx, apache, lighttpd, decoy and monitor nodes, such as { nginx = 3 }."
  type        = map(number)
  default     = {}
  nullable    = false
}

variable "ssh_public_key" {
  description = "The lab's own key. \"make up\" writes it to key.auto.tfvars."
  type        = string
  nullable    = false
}
