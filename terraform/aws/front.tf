resource "aws_lb" "front" {
  #checkov:skip=CKV_AWS_91:A network load balancer logs only TLS listeners, and these pass TCP through.
  #checkov:skip=CKV2_AWS_20:The web servers redirect to HTTPS. A TCP listener cannot.
  name                       = var.name
  load_balancer_type         = "network"
  subnets                    = values(local.public_subnets)
  security_groups            = [aws_security_group.role["front"].id]
  enable_deletion_protection = var.deletion_protection
  tags                       = local.tags

  # A zone's clients are still served while its only balancer drains.
  enable_cross_zone_load_balancing = true

  depends_on = [aws_internet_gateway.farm]
}

# TCP, so that malformed requests and TLS reach the honey-patches intact.
resource "aws_lb_target_group" "port" {
  for_each = module.pools.published_ports

  name                 = "${var.name}-${each.key}"
  vpc_id               = local.vpc_id
  target_type          = "ip"
  protocol             = "TCP"
  port                 = each.value
  proxy_protocol_v2    = true
  preserve_client_ip   = false
  deregistration_delay = 120
  tags                 = local.tags

  health_check {
    protocol            = "TCP"
    interval            = 10
    healthy_threshold   = 2
    unhealthy_threshold = 2
  }
}

resource "aws_lb_listener" "port" {
  for_each = module.pools.published_ports

  load_balancer_arn = aws_lb.front.arn
  protocol          = "TCP"
  port              = each.value
  tags              = local.tags

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.port[each.key].arn
  }
}

resource "aws_lb_target_group_attachment" "balancer" {
  for_each = merge([
    for name, node in local.nodes : {
      for port in module.pools.published_ports : "${name}:${port}" => { node = name, port = port }
    } if node.role == "lb"
  ]...)

  target_group_arn = aws_lb_target_group.port[each.value.port].arn
  target_id        = aws_instance.instance[each.value.node].private_ip
  port             = each.value.port
}
