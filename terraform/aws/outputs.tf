output "nodes" {
  description = "Each node's inventory group and address, by name."
  value       = { for name, node in local.nodes : name => { group = node.group, address = aws_instance.instance[name].private_ip } }
}

output "outdated" {
  description = "Nodes whose image, instance type or SSH key is not what a new node would get."
  value = [
    for name, node in aws_instance.instance : name
    if[node.ami, node.instance_type, node.key_name] != [var.image, local.nodes[name].type, aws_key_pair.controller.key_name]
  ]
}

output "endpoints" {
  description = "Where clients reach the published ports, as address:port."
  value       = [for port in var.published_ports : "${aws_lb.front.dns_name}:${port}"]
}

output "front" {
  description = "The network load balancer's `dns_name` and `zone_id`, for an alias record."
  value       = { dns_name = aws_lb.front.dns_name, zone_id = aws_lb.front.zone_id }
}

output "vpc_id" {
  description = "The farm's VPC."
  value       = local.vpc_id
}

output "security_group_ids" {
  description = "The groups of `lb`, `web` and `monitor` nodes, for rules of your own, such as to a database or a mail server."
  value       = { for role in ["lb", "web", "monitor"] : role => aws_security_group.role[role].id }
}
