---
- name: Return
  hosts: webservers:loadbalancers
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Put the node back into service
      ansible.builtin.import_role:
        name: honeyfarm.deploy.rollout
        tasks_from: return
