output "nodes" {
  description = "Each node's inventory group and address, by name."
  value       = module.farm.nodes
}

output "endpoints" {
  description = "Where clients reach the farm, as address:port."
  value       = module.farm.endpoints
}
