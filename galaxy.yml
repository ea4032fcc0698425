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
manifest:
  directives:
    - recursive-include docs *.md
    - recursive-include roles **
    - recursive-include patches **
    - recursive-include packaging **
    - recursive-include packer *.pkr.hcl
    - recursive-include terraform *.tf *.py
    - graft runtime
    - prune runtime/*/build
