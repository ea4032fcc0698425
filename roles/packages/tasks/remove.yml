---
- name: Remove honeyfarm's packages, and those that came with them
  honeyfarm.deploy.package_removal:
    brought: [lxc, mmdebstrap, nftables, python3-cryptography]
