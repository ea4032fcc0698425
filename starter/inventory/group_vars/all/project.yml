---
project_dir: "{{ ansible_config_file | dirname }}"
honeyfarm_state_dir: "{{ project_dir }}/.state"
honeyfarm_build_dir: "{{ project_dir }}/build"
scaling_playbook: "{{ project_dir }}/site.yml"
