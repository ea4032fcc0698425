---
# Replaces the nodes of an older image: a canary of each pool first, then batches. docs/scaling.md has the steps.
- name: Replace the outdated nodes
  hosts: localhost
  connection: local
  gather_facts: false
  become: false
  tasks:
    - name: Take them in turns
      ansible.builtin.import_role:
        name: honeyfarm.deploy.scaling
        tasks_from: replace
