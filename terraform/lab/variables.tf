variable "pool_sizes" {
  description = "Number of lb, nginx, apache, lighttpd, decoy and monitor nodes, such as { nginx = 3 }."
  type        = map(number)
  default     = {}
  nullable    = false
}
