---
# A failure ends the run, so that a bad build never reaches the nodes that still serve.
- name: Upgrade this turn's nodes
  any_errors_fatal: true
  block:
    - name: Replace packages from other builds
      ansible.builtin.apt:
        name: "{{ __packages_state.outdated | zip(__packages_state.outdated | map('extract', __packages_versions)) | map('join', '=') }}"
        # Two builds of one Debian version have no order. The preflight has refused a true downgrade.
        allow_downgrade: true

    # Debian's install scripts pass over a server that does not start again.
    - name: Ask whether the services came back  # noqa: command-instead-of-module
      ansible.builtin.command:
        argv: "{{ ['systemctl', 'is-active'] + __packages_state.running }}"
      register: __packages_after
      changed_when: false
      failed_when: false
      when: __packages_state.running | length > 0

    - name: Stop if one did not
      ansible.builtin.assert:
        that: __packages_dead | length == 0
        fail_msg: >-
          {{ __packages_dead | join(' and ') }} did not start with the new build, so no further node was upgraded.
          Find the cause on this node with "journalctl -u {{ __packages_dead | first | default('') }}", and build again.
        quiet: true
      vars:
        __packages_dead: >-
          {{ __packages_state.running | zip(__packages_after.stdout_lines | default([]))
             | rejectattr(1, 'in', ['active', 'reloading']) | map('first') }}
