output "nodes" {
  description = "Each node's kind, role (lb, web, decoy or monitor), inventory group, pool order and index in its pool, by name."
  value       = local.nodes
}

output "ssh_public_key" {
  description = "The key, without the space around it."
  value       = trimspace(var.ssh_public_key)
}

output "published_ports" {
  description = "The ports, by their text."
  value       = { for port in var.published_ports : tostring(port) => port }
}
