---
- name: Check the story
  ansible.builtin.import_tasks: story.yml
  when: "'webservers' in group_names"
  tags: [story]

- name: Look for drift
  ansible.builtin.import_tasks: drift.yml
  when: "'webservers' in group_names"
  tags: [drift]

- name: Look for what is behind
  ansible.builtin.import_tasks: lag.yml
  when: not honeyfarm_offline | default(false) | bool
  tags: [lag]

- name: Report the findings
  ansible.builtin.assert:
    that: findings | length == 0
    fail_msg: "{{ findings }}"
    quiet: true
  vars:
    findings: "{{ __audit_story | default([]) + __audit_drift | default([]) + (__audit_lag.stdout | default('{}') | from_json).problems | default([]) }}"
  tags: [always]
