---
- name: Find Debian's current sources
  ansible.builtin.import_role:
    name: honeyfarm.deploy.package_build
    tasks_from: sources.yml

- name: Install the compilers
  ansible.builtin.apt:
    name: "{{ __taint_audit_tools + taint_audit_packages }}"
    install_recommends: false

- name: Make a folder for this run
  ansible.builtin.tempfile:
    state: directory
    prefix: honeyfarm-audit.
  register: __taint_audit_work

- name: Send the sources
  block:
    - name: Name an archive on the controller
      ansible.builtin.tempfile:
        suffix: .tar.gz
      register: __taint_audit_archive
      delegate_to: localhost
      become: false

    - name: Archive the sources
      community.general.archive:
        path: "{{ __taint_audit_sources | map('regex_replace', '^', __taint_audit_source_dir ~ '/') }}"
        dest: "{{ __taint_audit_archive.path }}"
        mode: "0600"
      delegate_to: localhost
      become: false

    - name: Unpack them
      ansible.builtin.unarchive:
        src: "{{ __taint_audit_archive.path }}"
        dest: "{{ __taint_audit_work.path }}"

  always:
    - name: Remove the archive
      ansible.builtin.file:
        path: "{{ __taint_audit_archive.path }}"
        state: absent
      delegate_to: localhost
      become: false
