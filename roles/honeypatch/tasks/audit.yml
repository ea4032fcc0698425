---
- name: Load the web server's variables
  ansible.builtin.import_role:
    name: honeyfarm.deploy.webserver
    tasks_from: context

- name: Read the node's story
  honeyfarm.deploy.server_story:
    server: "{{ __webserver_server }}"
  register: __honeypatch_told

- name: Check that the story holds
  ansible.builtin.assert:
    that: findings | length == 0
    fail_msg: "{{ findings }}"
    quiet: true
  vars:
    # A balancer without haproxy_pools has all web nodes in one pool.
    pools: >-
      {{ groups['loadbalancers'] | default([]) | map('extract', hostvars)
         | map(attribute='haproxy_pools', default=[{'group': 'webservers'}]) | flatten | map(attribute='group') | map('trim')
         | list or [__webserver_server] }}
    peers: "{{ pools | intersect(group_names) | map('extract', groups) | flatten | intersect(ansible_play_hosts) }}"
    stories: "{{ dict(peers | zip(peers | map('extract', hostvars, ['__honeypatch_told', 'story']))) }}"
    findings: >-
      {{ __honeypatch_told.story | honeyfarm.deploy.story_findings(
           stories, __webserver_checked.value.tls_terminated, extra_dirs=honeypatch_extra_dirs) }}
