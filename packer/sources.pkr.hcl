source "lxd" "node" {
  image          = var.lxd_base_image
  profile        = var.lxd_profile
  container_name = "${var.name}-packer"
  output_image   = var.name
  init_sleep     = "0"

  publish_properties = {
    description     = "honeyfarm node (Debian 13)"
    "honeyfarm.key" = var.key
    # Packer passes each property to "lxc publish" as an argument. Every node unpacks the image, so it stays a plain tar.
    "--compression" = "none"
  }
}

source "amazon-ebs" "node" {
  region          = var.aws_region
  ami_name        = "${var.name}-${formatdate("YYYYMMDD-hhmmss", timestamp())}"
  ami_description = "honeyfarm node (Debian 13)"
  instance_type   = "m7i.large"
  ssh_username    = "admin"

  subnet_id                             = var.aws_subnet_id
  associate_public_ip_address           = true
  temporary_security_group_source_cidrs = [var.aws_ssh_cidr]

  source_ami_filter {
    owners      = [var.aws_base_owner]
    filters     = { name = "debian-13-amd64-*" }
    most_recent = true
  }

  launch_block_device_mappings {
    device_name           = "/dev/xvda"
    volume_size           = 10
    encrypted             = true
    delete_on_termination = true
  }

  tags = { Name = var.name, "honeyfarm:key" = var.key }
}
