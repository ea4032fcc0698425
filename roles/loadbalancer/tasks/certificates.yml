---
- name: Install the balancer's certificates
  ansible.builtin.import_role:
    name: honeyfarm.deploy.certificates
    rolespec_validate: false
  vars:
    certificates_pems: "{{ __loadbalancer_pems.value if __loadbalancer_checked.value.mode == 'terminate' else [] }}"
    certificates_handler: Reload HAProxy
