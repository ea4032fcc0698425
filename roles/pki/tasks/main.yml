---
- name: Check the certificates' settings
  ansible.builtin.import_tasks: preflight.yml

- name: Give the node a certificate
  when: __pki_needed
  block:
    - name: Keep the authority
      ansible.builtin.import_tasks: authority.yml

    - name: Keep the node's certificate
      ansible.builtin.import_tasks: node.yml
