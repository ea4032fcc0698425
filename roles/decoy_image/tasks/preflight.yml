---
- name: Check that the controller has what the decoy image needs
  ansible.builtin.assert:
    that:
      - honeyfarm_state_dir is defined
      - (decoy_image_programs_dir ~ '/bash') is file
      - (decoy_image_programs_dir ~ '/init') is file
    fail_msg: >-
      {{ 'Set honeyfarm_state_dir to a private folder on the controller, for the seed of the invented data.'
         if honeyfarm_state_dir is undefined else
         decoy_image_programs_dir ~ " lacks the decoy's bash or init. Build them with `make packages`." }}
    quiet: true
  run_once: true  # noqa: run-once[task]

- name: Read the paths that decoys may show
  honeyfarm.deploy.decoy_public_files:
    paths: "{{ decoy_image_public_paths }}"
  delegate_to: "{{ __decoy_image_site_host }}"
  register: __decoy_image_public
  when: decoy_image_public_paths | length > 0

- name: Look for real secrets in the operator's files
  honeyfarm.deploy.decoy_secret_check:
    server: "{{ __decoy_image_server or site.webserver_name | default(site.group_names | intersect(__decoy_image_servers) | join) | trim | lower }}"
    secrets: "{{ (listed | honeyfarm.deploy.check_secrets).value or [] }}"
    entries: "{{ __decoy_image_own_entries }}"
  delegate_to: "{{ __decoy_image_site_host }}"
  vars:
    site: "{{ hostvars[__decoy_image_site_host] }}"
    listed: "{{ (redaction_secrets if __decoy_image_server else site.redaction_secrets | default(redaction_secrets)) | default([]) }}"
  register: __decoy_image_secrets
  no_log: true
  when:
    - __decoy_image_site_host in groups['webservers'] | default([])
    - not __decoy_image_files.problem
    - __decoy_image_own_entries | length > 0

- name: Check the operator's files
  ansible.builtin.assert:
    that: not problem
    fail_msg: "{{ problem }}"
    quiet: true
  vars:
    problem: "{{ __decoy_image_files.problem or __decoy_image_secrets.problem | default('') }}"
