---
# The role audit imports this file too.
- name: Look at the web server
  ansible.builtin.import_role:
    name: honeyfarm.deploy.webserver
    tasks_from: inspect
