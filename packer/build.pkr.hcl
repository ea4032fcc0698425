# Build one platform at a time: -only=lxd.node or -only=amazon-ebs.node.
locals {
  collection = abspath("${path.root}/..")
  variables  = ["--extra-vars", jsonencode({ honeyfarm_build_dir = var.build_dir })]
}

build {
  sources = ["source.lxd.node", "source.amazon-ebs.node"]

  provisioner "shell-local" {
    only            = ["lxd.node"]
    execute_command = ["/bin/bash", "{{.Script}}"]
    inline          = [". '${local.collection}/scripts/common.sh'", "wait_for_network ${var.name}-packer"]
  }

  provisioner "ansible" {
    only                    = ["lxd.node"]
    playbook_file           = "${local.collection}/playbooks/image.yml"
    user                    = "root"
    inventory_file_template = "${var.name}-packer ansible_connection=community.general.lxd ansible_user=root\n"
    extra_arguments         = local.variables
  }

  # The security groups let no NTP out, and do not filter Amazon's own time service.
  provisioner "shell" {
    only   = ["amazon-ebs.node"]
    inline = ["printf '[Time]\\nNTP=169.254.169.123\\n' | sudo install -D -m 0644 /dev/stdin /etc/systemd/timesyncd.conf.d/honeyfarm.conf"]
  }

  # The image's scrub refuses a key. Ansible goes on through the connection that Packer already has.
  provisioner "shell" {
    only   = ["amazon-ebs.node"]
    inline = ["sudo cloud-init status --wait || [ $? = 2 ]", "sudo cloud-init clean --logs", "rm -r ~/.ssh"]
  }

  provisioner "ansible" {
    only            = ["amazon-ebs.node"]
    playbook_file   = "${local.collection}/playbooks/image.yml"
    user            = "admin"
    sftp_command    = "/usr/lib/openssh/sftp-server -e"
    extra_arguments = local.variables
  }
}
