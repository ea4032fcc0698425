---
# Mitogen's connection has the short name, and takes only a literal ansible_host.
ansible_connection: "{{ 'lxd' if test_instance == ansible_host | default('') else 'community.general.lxd' }}"
ansible_lxd_host: "{{ test_instance }}"
ansible_user: root
