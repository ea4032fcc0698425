---
- name: Name each host's instance in a way that Mitogen takes
  hosts: all
  gather_facts: false
  tasks:
    - name: Set the instance
      ansible.builtin.set_fact:
        ansible_host: "{{ test_instance }}"

- name: Converge
  ansible.builtin.import_playbook: ../../playbooks/site.yml
