---
- name: Prepare the jobs on the controller
  delegate_to: localhost
  become: false
  block:
    - name: Create the build and cache folders
      ansible.builtin.file:
        path: "{{ item }}"
        state: directory
        mode: "0755"
      loop: ["{{ __package_build_jobs_dir }}", "{{ package_build_cache_dir }}", "{{ package_build_dir }}/extra", "{{ package_build_dir }}/left-out"]

    - name: List the patches to leave out
      ansible.builtin.copy:
        content: "{{ item.value | join(__package_build_newline) }}"
        dest: "{{ package_build_dir }}/left-out/{{ item.key }}"
        mode: "0644"
      loop: "{{ __package_build_left_out.value | dict2items }}"
      vars:
        __package_build_newline: "\n"

    # Under these names, where a folder is kept is no part of the key.
    - name: Link the operator's patch folders
      ansible.builtin.file:
        src: "{{ item }}"
        dest: "{{ package_build_dir }}/extra/{{ number }}"
        state: link
        follow: false
      loop: "{{ __package_build_extra.value.folders }}"
      loop_control:
        index_var: number

    - name: Compile the honeyfarm command
      ansible.builtin.command:
        argv: [go, build, -trimpath, -buildvcs=false, -ldflags=-s, -o, "{{ package_build_dir }}/bin/honeyfarm", ./cmd/honeyfarm]
        chdir: "{{ package_build_source_dir }}/runtime"
      environment: {CGO_ENABLED: "0", GOOS: linux, GOARCH: amd64}
      changed_when: false

    # The archive is both hashed and built, so an edit made meanwhile cannot get in under the wrong key.
    - name: Archive each job's inputs
      ansible.builtin.command:
        argv: >-
          {{ ['tar', '--create', '--file', __package_build_jobs_dir ~ '/' ~ item.name ~ '.tar', '--sort=name',
              '--mtime=@0', '--owner=0', '--group=0', '--numeric-owner', '--mode=u=rwX,go=rX',
              '--exclude=runtime/*/build', '--exclude=*.o', '--exclude=cves/*.yml', '--exclude=*.md',
              '--exclude=patches/*/audit*', '--exclude=runtime/lib/audit',
              '--directory', package_build_source_dir, 'packaging/common.sh',
              'packaging/recipes/' ~ item.recipe ~ '.sh'] + item.inputs
             + (['--directory', package_build_dir] + item.built_inputs if 'built_inputs' in item else [])
             + (['--directory', package_build_dir, 'left-out/' ~ item.name] if item.name in __package_build_left_out.value else [])
             + (['--directory', package_build_dir, '--dereference'] + __package_build_extra.value.inputs[item.name]
                if item.name in __package_build_extra.value.inputs else []) }}
      loop: "{{ __package_build_jobs }}"
      loop_control:
        label: "{{ item.name }}"
      changed_when: false

    - name: Hash the archives
      ansible.builtin.find:
        paths: "{{ __package_build_jobs_dir }}"
        get_checksum: true
      register: __package_build_archives

- name: Start with no job planned
  ansible.builtin.set_fact:
    __package_build_planned: []

- name: Give each job its key
  vars:
    __package_build_archive: "{{ __package_build_jobs_dir }}/{{ item.name }}.tar"
    __package_build_content: >-
      {{ (__package_build_archives.files | selectattr('path', 'search', '/' ~ item.name ~ '.tar$') | first).checksum }}
    __package_build_debian: >-
      {{ __package_build_sources.stdout | regex_findall(' (' ~ item.source ~ '_[^ ]+[.]dsc) ') | first if 'source' in item else '' }}
    __package_build_id: "{{ item.name }}-{{ ((__package_build_content ~ __package_build_debian) | hash('sha256'))[:12] }}"
  ansible.builtin.set_fact:
    __package_build_planned: >-
      {{ __package_build_planned + [item | combine({
           'id': __package_build_id,
           'archive': __package_build_archive,
           'cached': package_build_cache_dir ~ '/' ~ __package_build_id ~ '.tar'})] }}
  loop: "{{ __package_build_jobs }}"
  loop_control:
    label: "{{ __package_build_id }}"

- name: Look in the cache
  ansible.builtin.set_fact:
    __package_build_missing: "{{ __package_build_planned | rejectattr('cached', 'file') }}"
