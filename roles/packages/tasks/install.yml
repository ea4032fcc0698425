---
- name: Find out what the node has
  ansible.builtin.import_tasks: preflight.yml

- name: Bring the node's repository up to date
  ansible.builtin.include_tasks: repository.yml
  when: __packages_state.stamp != __packages_stamp

- name: Upgrade the nodes in turn
  ansible.builtin.include_tasks: upgrade.yml
  loop: "{{ ansible_play_batch | batch([packages_at_once | int, 1] | max) }}"
  loop_control:
    loop_var: __packages_turn
  when: inventory_hostname in __packages_turn and __packages_state.outdated | length > 0 and not ansible_check_mode

- name: Install the honeyfarm command
  ansible.builtin.apt:
    name: honeyfarm
  when: "'honeyfarm' not in __packages_state.installed and not ansible_check_mode"

# A check leaves the repository as it was, so apt cannot be asked about the new packages.
- name: Report the packages that would be installed
  ansible.builtin.debug:
    msg: "{{ __packages_pending }}"
  vars:
    __packages_pending: "{{ __packages_state.outdated + ['honeyfarm'] | reject('in', __packages_state.installed) | list }}"
  changed_when: true
  when: ansible_check_mode and __packages_pending | length > 0
