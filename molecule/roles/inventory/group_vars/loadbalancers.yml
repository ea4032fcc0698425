---
# Mitogen knows the connection only by its short name.
ansible_connection: lxd
ansible_host: "{{ test_instance }}"
ansible_user: root
