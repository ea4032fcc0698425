---
- name: Order a certificate for {{ __acme_item.names | join(', ') }}  # noqa: run-once[task]
  run_once: true
  any_errors_fatal: true
  module_defaults:
    group/community.crypto.acme:
      acme_directory: "{{ acme_directory | trim }}"
      acme_version: 2
      account_key_src: "{{ __acme_dir }}/account.key"
  block:
    - name: Place the order
      ansible.builtin.import_tasks: place.yml
      delegate_to: localhost
      become: false
      vars:
        ansible_python_interpreter: "{{ ansible_playbook_python }}"

    - name: Make the folder for challenges
      ansible.builtin.file:
        path: "{{ acme_challenge_dir }}"
        state: directory
        mode: "0755"
      delegate_to: "{{ item }}"
      loop: "{{ groups['webservers'] }}"

    # The authority may reach any node, whatever --limit says.
    - name: Put the challenges on every web node
      ansible.builtin.copy:
        content: "{{ item[1].resource_value }}"
        dest: "{{ acme_challenge_dir }}/{{ item[1].resource | basename }}"
        mode: "0644"
      delegate_to: "{{ item[0] }}"
      loop: "{{ groups['webservers'] | product(__acme_order.challenge_data | map(attribute='challenges.http-01')) }}"
      loop_control:
        label: "{{ item[0] }}"
      register: __acme_placed

    - name: Complete the order
      ansible.builtin.import_tasks: complete.yml
      delegate_to: localhost
      become: false
      vars:
        ansible_python_interpreter: "{{ ansible_playbook_python }}"

  always:
    - name: Remove the challenges
      ansible.builtin.file:
        path: "{{ item.dest }}"
        state: absent
      delegate_to: "{{ item.item[0] }}"
      loop: "{{ __acme_placed.results | default([]) | selectattr('dest', 'defined') }}"
      loop_control:
        label: "{{ item.item[0] }}"
