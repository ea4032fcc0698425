---
- name: Add a source entry for each of the builder's repositories
  ansible.builtin.shell:
    cmd: >-
      set -o pipefail;
      apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages'
      | sort -u >/etc/apt/sources.list.d/sources.list
    executable: /bin/bash
    creates: /etc/apt/sources.list.d/sources.list

# The apt module passes over a list that it could not fetch, and a stale one could hide a security update.
- name: Fetch Debian's lists  # noqa: command-instead-of-module
  ansible.builtin.command: apt-get update --quiet --error-on=any
  changed_when: false

- name: Ask for the source files' names, which carry Debian's versions  # noqa: command-instead-of-module
  ansible.builtin.command:
    argv: >-
      {{ ['apt-get', 'source', '--only-source', '--print-uris', '-qq']
         + __package_build_jobs | selectattr('source', 'defined') | map(attribute='source') }}
  register: __package_build_sources
  changed_when: false
