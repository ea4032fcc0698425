---
- name: Remove the last build
  ansible.builtin.file:
    path: "{{ __packages_repository }}"
    state: absent

- name: Create the repository's folder
  ansible.builtin.file:
    path: "{{ __packages_repository }}"
    state: directory
    owner: root
    group: root
    mode: "0755"

# The packages arrive over Ansible's own connection into a folder of root's, so a signature would add nothing.
- name: Tell apt about the repository
  ansible.builtin.copy:
    content: "deb [trusted=yes] file:{{ __packages_repository }} ./\n"
    dest: "{{ __packages_source }}"
    mode: "0644"
  when: __packages_state.stamp == ''

- name: Fill the repository
  when: not ansible_check_mode
  block:
    - name: Unpack the build
      ansible.builtin.unarchive:
        src: "{{ packages_build_dir }}/packages.tar"
        dest: "{{ __packages_repository }}"

    # The apt module cannot read one repository alone.
    - name: Read our repository  # noqa: command-instead-of-module
      ansible.builtin.command:
        argv: [apt-get, update, --no-list-cleanup, -o, "Dir::Etc::SourceList={{ __packages_source }}", -o, Dir::Etc::SourceParts=-]
      changed_when: true

    - name: Meet a new node's dependencies
      when: __packages_state.stamp == ''
      block:
        - name: Read Debian's repositories
          ansible.builtin.apt:
            update_cache: true

        - name: Check the build against what Debian has now
          ansible.builtin.include_tasks: preflight.yml

    # Written last, so that an interrupted run starts again.
    - name: Record which build the repository holds
      ansible.builtin.copy:
        content: "{{ __packages_stamp }}"
        dest: "{{ __packages_repository }}/stamp"
        mode: "0644"
