---
# Existing Debian 13 hosts, reached over SSH with sudo. docs/deployment.md walks through it.
all:
  vars:
    ansible_user: admin
  children:
    builders:
      hosts:
        build.example.org:
    webservers:
      children:
        nginx:
          hosts:
            web1.example.org: {honeyfarm_address: 192.0.2.11}
            web2.example.org: {honeyfarm_address: 192.0.2.12}
    # Needed only for CVEs that run an attacker's programs.
    decoy_hosts:
      hosts:
        decoy1.example.org: {honeyfarm_address: 192.0.2.21}
