---
- name: Load the web server's variables
  ansible.builtin.import_role:
    name: honeyfarm.deploy.webserver
    tasks_from: context

- name: Read the node's story
  honeyfarm.deploy.server_story:
    server: "{{ __webserver_server }}"
  register: __audit_told

- name: Say what is armed here
  ansible.builtin.debug:
    msg:
      server: "{{ story.package }} {{ story.version }}"
      switched_off: "{{ story.off }}"
      armed: "{{ cves | rejectattr('observe', 'defined') | map(attribute='cve') | join(', ') }}"
      observed: "{{ cves | selectattr('observe', 'defined') | map(attribute='cve') | join(', ') }}"
      banners: "{{ story.rules | selectattr('banner', 'defined') | map(attribute='banner') | join(', ') }}"
  vars:
    story: "{{ __audit_told.story }}"
    cves: "{{ story.rules | selectattr('cve', 'defined') }}"

- name: Write the OpenVEX statement on the controller  # noqa: run-once[task]
  ansible.builtin.copy:
    content: "{{ stories | honeyfarm.deploy.openvex(audit_vex_author, now(utc=true, fmt='%Y-%m-%dT%H:%M:%SZ')) | to_nice_json }}"
    dest: "{{ audit_vex_file }}"
    mode: "0644"
  vars:
    told: "{{ ansible_play_hosts | intersect(groups['webservers']) }}"
    stories: "{{ dict(told | zip(told | map('extract', hostvars, ['__audit_told', 'story']))) }}"
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  changed_when: false
  delegate_to: localhost
  become: false
  run_once: true

- name: Find where the story does not hold
  ansible.builtin.set_fact:
    __audit_story: "{{ findings }}"
  vars:
    # A balancer without haproxy_pools has all web nodes in one pool.
    pools: >-
      {{ groups['loadbalancers'] | default([]) | map('extract', hostvars)
         | map(attribute='haproxy_pools', default=[{'group': 'webservers'}]) | flatten | map(attribute='group') | map('trim')
         | list or [__webserver_server] }}
    peers: "{{ pools | intersect(group_names) | map('extract', groups) | flatten | intersect(ansible_play_hosts) }}"
    stories: "{{ dict(peers | zip(peers | map('extract', hostvars, ['__audit_told', 'story']))) }}"
    findings: >-
      {{ __audit_told.story | honeyfarm.deploy.story_findings(
           stories, __webserver_checked.value.tls_terminated, extra_dirs=honeypatch_extra_dirs | default([])) }}
