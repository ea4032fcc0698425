---
- name: Build on the builder
  vars:
    __package_build_servers: "{{ __package_build_missing | selectattr('recipe', 'eq', 'server') | map(attribute='source') }}"
    # A server is built against the library, so the builder needs that job even when the cache has it.
    __package_build_run: >-
      {{ ((__package_build_planned[:1] if __package_build_servers else []) + __package_build_missing) | unique }}
  block:
    - name: Install the compilers
      ansible.builtin.apt:
        name: [build-essential, bison, ccache, debhelper, libhyperscan-dev, libncurses-dev, libssl-dev, quilt]

    # The apt module cannot leave out what only the documentation needs.
    - name: Install the servers' build dependencies  # noqa: command-instead-of-module
      ansible.builtin.command:
        argv: "{{ ['apt-get', 'build-dep', '--yes', '--quiet', '--arch-only', '--only-source'] + __package_build_servers }}"
      environment: {DEBIAN_FRONTEND: noninteractive}
      register: __package_build_dependencies
      changed_when: "'Setting up' in __package_build_dependencies.stdout"
      when: __package_build_servers | length > 0

    - name: Empty the folder for jobs and results
      ansible.builtin.file:
        path: /build/jobs
        state: "{{ item }}"
        mode: "0755"
      loop: [absent, directory]

    - name: Send the jobs
      ansible.builtin.copy:
        src: "{{ item.archive }}"
        dest: /build/jobs/{{ item.id }}.tar
        mode: "0644"
      loop: "{{ __package_build_run }}"
      loop_control:
        label: "{{ item.id }}"

    - name: Compile, which takes a minute or two for each server, {{ __package_build_run | map(attribute='name') | join(', ') }}
      ansible.builtin.script:
        cmd: "{{ (package_build_source_dir ~ '/packaging/build.sh') | quote }} {{ __package_build_run | map(attribute='id') | join(' ') }}"
      changed_when: true

  always:
    # What did build is kept even when another job failed. It joins the cache by a rename, so never in part.
    - name: Fetch the results
      ansible.builtin.fetch:
        src: /build/jobs/{{ item.id }}.result
        dest: "{{ item.cached }}.part"
        flat: true
        fail_on_missing: false
      loop: "{{ __package_build_missing }}"
      loop_control:
        label: "{{ item.id }}"
      register: __package_build_fetched

    - name: Add them to the cache
      ansible.builtin.command:
        argv: [mv, "{{ item.dest }}", "{{ item.item.cached }}"]
      loop: "{{ __package_build_fetched.results | selectattr('dest', 'defined') }}"
      loop_control:
        label: "{{ item.item.id }}"
      changed_when: true
      delegate_to: localhost
      become: false
