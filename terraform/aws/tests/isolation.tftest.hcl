# The provider is mocked, so this needs no account.
mock_provider "aws" {
  mock_resource "aws_lb" {
    defaults = { arn = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:loadbalancer/net/farm/1" }
  }

  mock_resource "aws_lb_target_group" {
    defaults = { arn = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/farm/1" }
  }
}

variables {
  image            = "ami-0123456789abcdef0"
  zones            = ["eu-west-1a", "eu-west-1b"]
  pool_sizes       = { lb = 2, nginx = 2, apache = 1, decoy = 2, monitor = 1 }
  ssh_public_key   = "ssh-ed25519 AAAA test"
  instance_profile = "site"
}

run "isolation" {
  assert {
    condition = alltrue([
      for pool in ["lb", "nginx", "decoy"] :
      aws_instance.instance["honeyfarm-${pool}-1"].subnet_id != aws_instance.instance["honeyfarm-${pool}-2"].subnet_id
    ])
    error_message = "Each pool must span zones."
  }

  assert {
    condition     = aws_lb.front.load_balancer_type == "network" && toset(aws_lb.front.subnets) == toset(values(aws_subnet.public)[*].id)
    error_message = "The front must be a network load balancer in every zone."
  }

  assert {
    condition = toset([for each in aws_lb_target_group_attachment.balancer : "${each.target_id} ${each.port}"]) == toset([
      for pair in setproduct([1, 2], [80, 443]) : "${aws_instance.instance["honeyfarm-lb-${pair[0]}"].private_ip} ${pair[1]}"
    ])
    error_message = "The front must lead to the balancers, and to no other node."
  }

  assert {
    condition = alltrue([
      for name, node in aws_instance.instance :
      contains(strcontains(name, "decoy") ? values(aws_subnet.decoy)[*].id : values(aws_subnet.private)[*].id, node.subnet_id)
    ])
    error_message = "Decoy hosts must be in decoy subnets, and all other nodes in private ones."
  }

  assert {
    condition = alltrue(concat(
      [for subnet in concat(values(aws_subnet.private), values(aws_subnet.decoy)) : !subnet.map_public_ip_on_launch],
      [for zone, link in aws_route_table_association.private : link.route_table_id == aws_route.private[zone].route_table_id],
      [for zone, route in aws_route.private : route.nat_gateway_id == aws_nat_gateway.zone[zone].id && route.gateway_id == null],
    ))
    error_message = "No node's subnet may give out public addresses, or have a route to the internet gateway."
  }

  assert {
    condition = alltrue(concat(
      [length(aws_route_table.decoy.route) == 0],
      [for route in concat(aws_route.public, values(aws_route.private)) : route.route_table_id != aws_route_table.decoy.id],
      [
        for zone, subnet in aws_subnet.decoy :
        [aws_route_table_association.decoy[zone].subnet_id, aws_route_table_association.decoy[zone].route_table_id] == [subnet.id, aws_route_table.decoy.id]
      ],
    ))
    error_message = "Decoy subnets must have no route out."
  }

  assert {
    condition = alltrue([
      for rule in concat(values(aws_vpc_security_group_egress_rule.flow), values(aws_vpc_security_group_egress_rule.exit)) :
      rule.security_group_id != aws_security_group.role["decoy"].id
    ]) && alltrue([for rule in aws_vpc_security_group_ingress_rule.flow : rule.referenced_security_group_id != aws_security_group.role["decoy"].id])
    error_message = "A decoy host must start no connection."
  }

  assert {
    condition = toset([
      for rule in concat(values(aws_vpc_security_group_ingress_rule.flow), values(aws_vpc_security_group_ingress_rule.entry)) :
      "${rule.referenced_security_group_id} ${rule.from_port} ${rule.to_port}" if rule.security_group_id == aws_security_group.role["decoy"].id
    ]) == toset([for role, port in { web = 7443, monitor = 7444, tunnel = 22 } : "${aws_security_group.role[role].id} ${port} ${port}"])
    error_message = "Only web nodes, the monitor and the controller may call a decoy host, each on its own port."
  }

  assert {
    condition = alltrue([
      for name, role in { lb-1 = "lb", nginx-1 = "web", apache-1 = "web", decoy-1 = "decoy", monitor-1 = "monitor" } :
      aws_instance.instance["honeyfarm-${name}"].vpc_security_group_ids == toset([aws_security_group.role[role].id])
    ])
    error_message = "A node must have its own kind's security group, and no other."
  }

  # These name their attributes, since Terraform 1.15 crashes when a failed assertion has a whole instance to show.
  assert {
    condition = [for profile in [
      aws_instance.instance["honeyfarm-lb-1"].iam_instance_profile,
      aws_instance.instance["honeyfarm-nginx-1"].iam_instance_profile,
      aws_instance.instance["honeyfarm-decoy-1"].iam_instance_profile,
      aws_instance.instance["honeyfarm-monitor-1"].iam_instance_profile,
    ] : profile == "site"] == [false, true, false, false]
    error_message = "Only web nodes may have an instance role."
  }

  assert {
    condition = alltrue([for options in [
      aws_instance.instance["honeyfarm-lb-1"].metadata_options[0],
      aws_instance.instance["honeyfarm-nginx-1"].metadata_options[0],
      aws_instance.instance["honeyfarm-decoy-1"].metadata_options[0],
      aws_instance.instance["honeyfarm-monitor-1"].metadata_options[0],
    ] : options.http_tokens == "required" && options.http_put_response_hop_limit == 1])
    error_message = "Metadata must need IMDSv2, and not reach a container."
  }

  assert {
    condition = alltrue([
      aws_instance.instance["honeyfarm-lb-1"].root_block_device[0].encrypted,
      aws_instance.instance["honeyfarm-nginx-1"].root_block_device[0].encrypted,
      aws_instance.instance["honeyfarm-decoy-1"].root_block_device[0].encrypted,
      aws_instance.instance["honeyfarm-monitor-1"].root_block_device[0].encrypted,
    ])
    error_message = "Every disk must be encrypted."
  }

  assert {
    condition = alltrue([
      for rule in aws_vpc_security_group_ingress_rule.entry :
      rule.security_group_id == aws_security_group.role["front"].id && contains([80, 443], rule.from_port) && rule.to_port == rule.from_port
    ])
    error_message = "The world may reach only the front's published ports."
  }

  assert {
    condition     = alltrue([for node in aws_instance.instance : node.user_data == null]) && aws_key_pair.controller.public_key == var.ssh_public_key
    error_message = "A node gets a public key, and no user data."
  }
}

run "a_new_image_replaces_no_node" {
  variables {
    image         = "ami-0fedcba9876543210"
    instance_type = "m7i.xlarge"
    pool_sizes    = { lb = 2, nginx = 3, apache = 1, decoy = 2, monitor = 1 }
  }

  assert {
    condition     = [for name, node in aws_instance.instance : name if node.ami == var.image || node.instance_type == var.instance_type] == ["honeyfarm-nginx-3"]
    error_message = "Only the new node may have the new image and type."
  }

  assert {
    condition     = toset(output.outdated) == toset(keys(run.isolation.nodes))
    error_message = "All older nodes must be reported."
  }
}

run "ssh_from_a_named_network" {
  command = plan

  variables {
    ssh_cidrs = ["10.20.0.0/24"]
  }

  assert {
    condition     = toset([for rule in aws_vpc_security_group_ingress_rule.entry : rule.cidr_ipv4 if rule.from_port == 22]) == var.ssh_cidrs && length(aws_ec2_instance_connect_endpoint.tunnel) == 0
    error_message = "SSH must be open to that network alone."
  }
}

run "no_ssh_from_the_world" {
  command = plan

  variables {
    ssh_cidrs = ["0.0.0.0/1", "128.0.0.0/1"]
  }

  expect_failures = [var.ssh_cidrs]
}

run "no_single_zone" {
  command = plan

  variables {
    zones = ["eu-west-1a"]
  }

  expect_failures = [var.zones]
}

run "no_arm" {
  command = plan

  variables {
    instance_types = { lb = "c7gn.large" }
  }

  expect_failures = [var.instance_type]
}
