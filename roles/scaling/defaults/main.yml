---
scaling_terraform: "{{ lookup('ansible.builtin.env', 'TERRAFORM') or 'terraform' }}"
scaling_playbook: honeyfarm.deploy.site
scaling_hosts: all
scaling_replace_monitors: false
scaling_allow_downtime: false
