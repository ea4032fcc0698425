output "nodes" {
  description = "Each node's inventory group and address, by name."
  value       = { for name, node in local.nodes : name => { group = node.group, address = node.address } }
}

output "outdated" {
  description = "Nodes whose image, instance type or cluster member is not what a new node would get."
  value       = [for name, instance in terraform_data.instance : name if instance.input != local.builds[name]]
}

output "endpoints" {
  description = "Where clients reach the published ports, as address:port."
  value       = [for port in var.published_ports : "127.0.0.1:${port}"]
}

output "virtual_address" {
  description = "A free address for `haproxy_virtual_address`."
  value       = cidrhost(local.platform.subnet, var.first_host)
}
