---
builders:
  hosts:
    honeyfarm-builder:
      ansible_connection: community.general.lxd
      ansible_user: root
