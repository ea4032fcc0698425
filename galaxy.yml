---
namespace: honeyfarm
name: deploy
version: 0.1.0
readme: README.md
authors:
  - The honeyfarm project
description: A load-balanced farm of honey-patched nginx, Apache and lighttpd servers
license:
  - Apache-2.0
tags: [security, linux, infrastructure]
dependencies:
  community.crypto: ">=3.0.0,<4.0.0"
  community.general: ">=11.0.0,<13.0.0"
  ansible.posix: ">=2.0.0,<3.0.0"
# A list of what goes in, so that state, keys and real inventories cannot be published by accident.
# Where people run tools and keep settings, it names single files.
manifest:
  omit_default_directives: true
  directives:
    # The packages take their version from galaxy.yml.
    - include README.md CHANGELOG.md LICENSE galaxy.yml meta/runtime.yml
    - recursive-include docs *.md *.json *.png *.svg
    - recursive-include plugins *.py *.yml
    - include playbooks/*.yml scripts/*.sh
    - graft roles
    - graft patches
    - graft packaging
    - graft runtime
    - include inventories/aws/farm.aws_ec2.yml inventories/builder/hosts.yml
    - include inventories/example/hosts.yml inventories/example/group_vars/all.yml
    - include packer/build.pkr.hcl packer/sources.pkr.hcl packer/variables.pkr.hcl
    - graft packer/base
    - include terraform/aws/*.tf terraform/lxd/*.tf terraform/lxd/scripts/*.sh terraform/pools/*.tf terraform/*/README.md
    - include starter/.gitignore starter/Makefile starter/README.md starter/ansible.cfg starter/site.yml starter/site/index.html
    - include starter/aws/main.tf starter/aws/inventory.sh starter/lxd/main.tf starter/lxd/inventory.sh starter/inventory/hosts.yml
    - include starter/inventory/group_vars/all/patches.yml starter/inventory/group_vars/all/project.yml
    - include starter/inventory/group_vars/all/site.yml
    # What tools and people leave in the folders that go in whole.
    - prune runtime/*/build
    - prune runtime/build
    - global-exclude *.pyc *.o *.so *.so.* *.log *.retry *.orig *.rej *.swp *~ core
    - global-exclude *.pem *.key *.p12 *.pfx id_rsa* id_ecdsa* id_ed25519* .env vault*.yml *vault.yml *vault*pass* *.db *.sqlite
    - global-exclude *.tfstate *.tfstate.* *.tfvars override.tf *_override.tf
