---
- name: Configure only the servers and the balancer
  hosts: webservers:loadbalancers
  gather_facts: false
  tasks:
    - name: Run the host's role
      ansible.builtin.include_role:
        name: honeyfarm.deploy.{{ 'webserver' if 'webservers' in group_names else 'loadbalancer' }}
