locals {
  vpc_id = var.network == null ? aws_vpc.farm[0].id : var.network.vpc_id

  zones     = { for index, zone in var.zones : zone => index }
  our_zones = var.network == null ? local.zones : {}

  public_subnets  = { for zone in var.zones : zone => var.network == null ? aws_subnet.public[zone].id : var.network.subnets[zone].public_id }
  private_subnets = { for zone in var.zones : zone => var.network == null ? aws_subnet.private[zone].id : data.aws_subnet.private[zone].id }
  public_cidrs    = [for zone in var.zones : var.network == null ? aws_subnet.public[zone].cidr_block : data.aws_subnet.public[zone].cidr_block]
}

# Each lookup fails unless the subnet is in the VPC and zone that it was given for.
data "aws_subnet" "public" {
  for_each = var.network == null ? {} : local.zones

  id                = var.network.subnets[each.key].public_id
  vpc_id            = var.network.vpc_id
  availability_zone = each.key
}

data "aws_subnet" "private" {
  for_each = var.network == null ? {} : local.zones

  id                = var.network.subnets[each.key].private_id
  vpc_id            = var.network.vpc_id
  availability_zone = each.key

  lifecycle {
    postcondition {
      condition     = !self.map_public_ip_on_launch
      error_message = "The subnet ${self.id} gives out public addresses. Name a private subnet as private_id."
    }
  }
}

resource "aws_vpc" "farm" {
  #checkov:skip=CKV2_AWS_11:Where flow logs go is the account's policy. Attach them to the output vpc_id.
  count = var.network == null ? 1 : 0

  cidr_block = var.cidr
  tags       = local.tags
}

# With no rules, it lets nothing in or out of whatever is launched without a group.
resource "aws_default_security_group" "farm" {
  count = length(aws_vpc.farm)

  vpc_id = aws_vpc.farm[0].id
  tags   = local.tags
}

resource "aws_internet_gateway" "farm" {
  count = length(aws_vpc.farm)

  vpc_id = local.vpc_id
  tags   = local.tags
}

# Public subnets hold the network load balancer and the NAT gateways, and no node.
resource "aws_subnet" "public" {
  for_each = local.our_zones

  vpc_id                  = local.vpc_id
  availability_zone       = each.key
  cidr_block              = cidrsubnet(var.cidr, 4, each.value)
  map_public_ip_on_launch = false
  tags                    = merge(local.tags, { Name = "${var.name}-public-${each.key}" })
}

resource "aws_route_table" "public" {
  count = length(aws_vpc.farm)

  vpc_id = local.vpc_id
  tags   = merge(local.tags, { Name = "${var.name}-public" })
}

resource "aws_route" "public" {
  count = length(aws_vpc.farm)

  route_table_id         = aws_route_table.public[0].id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.farm[0].id
}

resource "aws_route_table_association" "public" {
  for_each = local.our_zones

  subnet_id      = aws_subnet.public[each.key].id
  route_table_id = aws_route_table.public[0].id
}

resource "aws_eip" "nat" {
  for_each = local.our_zones

  domain = "vpc"
  tags   = local.tags
}

resource "aws_nat_gateway" "zone" {
  for_each = local.our_zones

  subnet_id     = aws_subnet.public[each.key].id
  allocation_id = aws_eip.nat[each.key].id
  tags          = local.tags

  depends_on = [aws_internet_gateway.farm]
}

resource "aws_subnet" "private" {
  for_each = local.our_zones

  vpc_id                  = local.vpc_id
  availability_zone       = each.key
  cidr_block              = cidrsubnet(var.cidr, 4, 4 + each.value)
  map_public_ip_on_launch = false
  tags                    = merge(local.tags, { Name = "${var.name}-private-${each.key}" })
}

resource "aws_route_table" "private" {
  for_each = local.our_zones

  vpc_id = local.vpc_id
  tags   = merge(local.tags, { Name = "${var.name}-private-${each.key}" })
}

resource "aws_route" "private" {
  for_each = local.our_zones

  route_table_id         = aws_route_table.private[each.key].id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.zone[each.key].id
}

resource "aws_route_table_association" "private" {
  for_each = local.our_zones

  subnet_id      = aws_subnet.private[each.key].id
  route_table_id = aws_route_table.private[each.key].id
}

resource "aws_subnet" "decoy" {
  for_each = local.zones

  vpc_id                  = local.vpc_id
  availability_zone       = each.key
  cidr_block              = var.network == null ? cidrsubnet(var.cidr, 4, 8 + each.value) : var.network.subnets[each.key].decoy_cidr
  map_public_ip_on_launch = false
  tags                    = merge(local.tags, { Name = "${var.name}-decoy-${each.key}" })
}

# An empty list, unlike none, makes Terraform remove a route that is added by hand.
resource "aws_route_table" "decoy" {
  vpc_id = local.vpc_id
  route  = []
  tags   = merge(local.tags, { Name = "${var.name}-decoy" })
}

resource "aws_route_table_association" "decoy" {
  for_each = local.zones

  subnet_id      = aws_subnet.decoy[each.key].id
  route_table_id = aws_route_table.decoy.id
}
