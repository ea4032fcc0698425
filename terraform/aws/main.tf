module "pools" {
  source = "../pools"

  name             = var.name
  pool_sizes       = var.pool_sizes
  pool_capacity    = 100
  fewest_balancers = 2
  published_ports  = var.published_ports
  ssh_public_key   = var.ssh_public_key
}

locals {
  tags = merge(var.tags, { Name = var.name, "honeyfarm:farm" = var.name })

  nodes = {
    for name, node in module.pools.nodes : name => merge(node, {
      zone = element(var.zones, node.index)
      type = lookup(var.instance_types, node.kind, var.instance_type)
    })
  }
}

resource "aws_key_pair" "controller" {
  key_name_prefix = "${var.name}-"
  public_key      = module.pools.ssh_public_key
  tags            = local.tags
}

resource "aws_instance" "instance" {
  #checkov:skip=CKV2_AWS_41:No node needs a role, and a decoy host must not have one.
  #checkov:skip=CKV_AWS_126:Detailed CloudWatch metrics cost money and protect nothing.
  #checkov:skip=CKV_AWS_135:Current instance types are always optimised for EBS.
  for_each = local.nodes

  ami                  = var.image
  instance_type        = each.value.type
  key_name             = aws_key_pair.controller.key_name
  iam_instance_profile = each.value.role == "web" ? var.instance_profile : null

  subnet_id              = each.value.role == "decoy" ? aws_subnet.decoy[each.value.zone].id : local.private_subnets[each.value.zone]
  vpc_security_group_ids = [aws_security_group.role[each.value.role].id]

  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
    instance_metadata_tags      = "disabled"
  }

  root_block_device {
    encrypted   = true
    kms_key_id  = var.kms_key_arn
    volume_type = "gp3"
    volume_size = var.disk_size
  }

  # inventories/aws reads these.
  tags = merge(
    local.tags,
    { Name = each.key, "honeyfarm:group" = each.value.group, "honeyfarm:ssh" = local.tunnelled ? "tunnel" : "direct" },
    each.value.role != "lb" ? {} : {
      "honeyfarm:proxies"       = join(" ", local.public_cidrs)
      "honeyfarm:target-groups" = join(" ", [for group in aws_lb_target_group.port : group.name])
    },
  )

  # Each of these would replace or stop every node at once. The playbook "replace" takes them in turn.
  lifecycle {
    ignore_changes = [ami, instance_type, key_name, subnet_id, root_block_device[0].kms_key_id]
  }

  depends_on = [aws_route_table_association.decoy, aws_route_table_association.private, aws_route.private]
}
