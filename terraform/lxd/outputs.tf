output "nodes" {
  description = "Each node's inventory group and address, by name."
  value       = { for name, node in local.nodes : name => { group = node.group, address = node.address } }
}

output "endpoints" {
  description = "Where clients reach the farm, as address:port."
  value       = [for port in var.published_ports : "127.0.0.1:${port}"]
}
