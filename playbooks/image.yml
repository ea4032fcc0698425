---
# One image serves every kind of node. Its services are off, and site.yml starts those that a node needs.
- name: Bake the node image
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Keep packages from starting their services
      ansible.builtin.copy:
        content: "#!/bin/sh\nexit 101\n"
        dest: /usr/sbin/policy-rc.d
        mode: "0755"

    - name: Add honeyfarm's packages
      ansible.builtin.import_role:
        name: honeyfarm.deploy.packages

    - name: Install Debian's updates
      ansible.builtin.apt:
        upgrade: safe

    - name: Install the web servers
      ansible.builtin.include_role:
        name: honeyfarm.deploy.webserver
        tasks_from: install.yml
      loop: [nginx, apache, lighttpd]
      loop_control:
        loop_var: webserver_name

    - name: Install the other roles
      ansible.builtin.include_role:
        name: honeyfarm.deploy.{{ image_role }}
        tasks_from: install.yml
      loop: [loadbalancer, lab_site, decoy, pki, agent, key_custody]
      loop_control:
        loop_var: image_role

    - name: Check that every server is the honey-patched build
      ansible.builtin.command:
        argv: [dpkg-query, --show, nginx, apache2-bin, lighttpd]
      register: image_servers
      changed_when: false
      failed_when: image_servers.stdout_lines | select('contains', '+honeyfarm') | length != 3

    - name: Run the roles' handlers before the scrub
      ansible.builtin.meta: flush_handlers

    # The module would have systemd reload three times for each of them.
    - name: Turn the services off  # noqa: command-instead-of-module
      ansible.builtin.command: >-
        systemctl disable --no-reload
        nginx apache2 apache-htcacheclean lighttpd haproxy keepalived php8.4-fpm fcgiwrap.socket fcgiwrap.service
      changed_when: true

    - name: Let packages start services again
      ansible.builtin.file:
        path: /usr/sbin/policy-rc.d
        state: absent

    - name: Scrub and check the machine
      ansible.builtin.import_role:
        name: honeyfarm.deploy.image_scrub
