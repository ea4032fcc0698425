---
ansible_connection: community.general.lxd
ansible_lxd_host: "{{ test_instance }}"
