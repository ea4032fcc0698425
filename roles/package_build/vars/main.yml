---
# What can be built, slowest first after the library. A job sees only its recipe and its inputs, so the
# key cannot miss a file that matters.
__package_build_jobs:
  - name: libhoneyfarm
    recipe: library
    inputs: [runtime/lib, packaging/libhoneyfarm, packaging/copyright, galaxy.yml]
  - name: apache2
    recipe: server
    source: apache2
    inputs: [patches/apache2, runtime/glue/apache2, runtime/lib/include]
  - name: lighttpd
    recipe: server
    source: lighttpd
    inputs: [patches/lighttpd, runtime/glue/lighttpd, runtime/lib/include]
  - name: nginx
    recipe: server
    source: nginx
    inputs: [patches/nginx, runtime/glue/nginx, runtime/lib/include]
  - name: bash
    recipe: decoy-bash
    source: bash
    inputs: [patches/bash]
  - name: honeyfarm
    recipe: agent
    inputs: [runtime/honeyfarm-agent.service, runtime/honeyfarm-monitor.service, packaging/honeyfarm, packaging/copyright, galaxy.yml]
    built_inputs: [bin/honeyfarm]
  - name: honeyfarm-keys
    recipe: keys
    inputs: [runtime/keys, packaging/honeyfarm-keys, packaging/copyright, galaxy.yml]
  - name: init
    recipe: decoy-init
    inputs: [runtime/decoy-init]

__package_build_extra_dirs: "{{ honeypatch_extra_dirs | default([]) }}"
__package_build_extra: "{{ __package_build_extra_dirs | honeyfarm.deploy.check_patch_folders(extra_dirs=__package_build_extra_dirs) }}"
__package_build_left_out: "{{ package_build_leave_out | honeyfarm.deploy.check_left_out(extra_dirs=__package_build_extra_dirs) }}"
__package_build_jobs_dir: "{{ package_build_dir }}/jobs"
