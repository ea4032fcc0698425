---
- name: Check the pool's size and limits
  ansible.builtin.assert:
    that: __decoy_problems | trim == ''
    fail_msg: "{{ __decoy_problems | trim }}"
    quiet: true

- name: List what keeps honeyfarm off this host
  honeyfarm.deploy.host_blockers:
    server: "{{ webserver_name | default(group_names | intersect(['nginx', 'apache', 'lighttpd']) | join) | trim | lower }}"
    arming: "{{ honeypatch_cves | default('persona') not in [[], '[]', 'persona'] or honeypatch_persona | default([]) | length > 0 }}"

- name: Check what goes into decoys
  ansible.builtin.import_role:
    name: honeyfarm.deploy.decoy_image
    tasks_from: preflight
  vars:
    decoy_image_public_paths: "{{ decoy_public_paths }}"
