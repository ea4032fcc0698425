locals {
  tunnelled  = length(var.ssh_cidrs) == 0
  node_roles = ["lb", "web", "decoy", "monitor"]

  # Every connection that may start inside the farm. None starts at a decoy host.
  flows = {
    for flow in concat(
      [for port in module.pools.published_ports : { from = "front", to = "lb", port = port }],
      # Before it drains, a balancer checks that another answers.
      [for port in module.pools.published_ports : { from = "lb", to = "lb", port = port }],
      [for port in var.node_ports.web : { from = "lb", to = "web", port = port }],
      [{ from = "web", to = "decoy", port = var.node_ports.agent }],
      [for role in ["web", "decoy"] : { from = "monitor", to = role, port = var.node_ports.feed }],
      [for role in local.node_roles : { from = "tunnel", to = role, port = 22 } if local.tunnelled],
    ) : "${flow.from}-${flow.to}-${flow.port}" => flow
  }

  entries = merge(
    {
      for pair in setproduct(var.client_cidrs, values(module.pools.published_ports)) :
      "front-${pair[0]}-${pair[1]}" => { cidr = pair[0], to = "front", port = pair[1] }
    },
    {
      for pair in setproduct(var.ssh_cidrs, local.node_roles) :
      "${pair[1]}-${pair[0]}-22" => { cidr = pair[0], to = pair[1], port = 22 }
    },
  )

  # Debian's mirrors, certificate authorities and webhooks.
  exits = { for pair in setproduct(["lb", "web", "monitor"], [80, 443]) : "${pair[0]}-${pair[1]}" => { from = pair[0], port = pair[1] } }
}

# The provider removes the rule that AWS gives a new group, which allows all traffic out.
resource "aws_security_group" "role" {
  #checkov:skip=CKV2_AWS_5:Each is attached through a lookup by role, which the scanner does not follow.
  for_each = toset(concat(local.node_roles, ["front"], local.tunnelled ? ["tunnel"] : []))

  name        = "${var.name}-${each.key}"
  description = "honeyfarm ${each.key}"
  vpc_id      = local.vpc_id
  tags        = merge(local.tags, { Name = "${var.name}-${each.key}" })
}

resource "aws_vpc_security_group_egress_rule" "flow" {
  for_each = local.flows

  description                  = "To ${each.value.to}"
  security_group_id            = aws_security_group.role[each.value.from].id
  referenced_security_group_id = aws_security_group.role[each.value.to].id
  ip_protocol                  = "tcp"
  from_port                    = each.value.port
  to_port                      = each.value.port

  # It follows from the rule's key, so it never changes, and moto does not keep it.
  lifecycle {
    ignore_changes = [description]
  }
}

resource "aws_vpc_security_group_ingress_rule" "flow" {
  for_each = local.flows

  description                  = "From ${each.value.from}"
  security_group_id            = aws_security_group.role[each.value.to].id
  referenced_security_group_id = aws_security_group.role[each.value.from].id
  ip_protocol                  = "tcp"
  from_port                    = each.value.port
  to_port                      = each.value.port

  # It follows from the rule's key, so it never changes, and moto does not keep it.
  lifecycle {
    ignore_changes = [description]
  }
}

resource "aws_vpc_security_group_ingress_rule" "entry" {
  for_each = local.entries

  description       = each.value.to == "front" ? "Clients" : "The controller"
  security_group_id = aws_security_group.role[each.value.to].id
  cidr_ipv4         = each.value.cidr
  ip_protocol       = "tcp"
  from_port         = each.value.port
  to_port           = each.value.port
}

resource "aws_vpc_security_group_egress_rule" "exit" {
  for_each = local.exits

  description       = "Updates and web services"
  security_group_id = aws_security_group.role[each.value.from].id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "tcp"
  from_port         = each.value.port
  to_port           = each.value.port
}

# IAM decides who may open a tunnel. It needs no public address, bastion or instance role.
resource "aws_ec2_instance_connect_endpoint" "tunnel" {
  count = local.tunnelled ? 1 : 0

  subnet_id          = local.private_subnets[var.zones[0]]
  security_group_ids = [aws_security_group.role["tunnel"].id]
  preserve_client_ip = false
  tags               = local.tags
}
