---
# Sets a node up from nothing, so "make up" and "make replace" run it. The files come first: no node serves without them.
- name: Deploy the site's files
  hosts: webservers
  gather_facts: false
  become: true
  tasks:
    - name: Copy them
      ansible.builtin.copy:
        src: site/
        dest: /srv/site/
        mode: "0644"
        directory_mode: "0755"

- name: Set up the farm
  ansible.builtin.import_playbook: honeyfarm.deploy.site
