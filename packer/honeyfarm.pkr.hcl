variable "key" {
  description = "Digest of all that the image is made from. It is stored on the image, to tell when it is out of date."
  type        = string
}

variable "alias" {
  description = "Alias of the new LXD image."
  type        = string
  default     = "honeyfarm"
}

locals {
  checkout  = abspath("${path.root}/..")
  container = "honeyfarm-packer"
}

source "lxd" "node" {
  image          = "honeyfarm-base"
  profile        = "honeyfarm"
  container_name = local.container
  output_image   = var.alias
  init_sleep     = "0"

  publish_properties = {
    description     = "honeyfarm node (Debian 13)"
    "honeyfarm.key" = var.key
    # Packer passes each property to "lxc publish" as an argument. Every node unpacks the image, so it stays a plain tar.
    "--compression" = "none"
  }
}

build {
  sources = ["source.lxd.node"]

  provisioner "shell-local" {
    execute_command = ["/bin/bash", "{{.Script}}"]
    inline          = [". '${local.checkout}/scripts/common.sh'", "wait_for_network ${local.container}"]
  }

  provisioner "ansible" {
    playbook_file           = "${local.checkout}/playbooks/image.yml"
    user                    = "root"
    inventory_file_template = "${local.container} ansible_connection=community.general.lxd ansible_user=root\n"
    extra_arguments         = ["--extra-vars", jsonencode({ honeyfarm_build_dir = "${local.checkout}/build" })]
  }
}
