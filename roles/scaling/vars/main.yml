---
__scaling_dir: "{{ honeyfarm_state_dir }}/scaling"
# A file for each node from its drain to its return, so that the next run finishes one that was cut short.
__scaling_marks: "{{ __scaling_dir }}/drained"
__scaling_marked: "{{ query('ansible.builtin.fileglob', __scaling_marks ~ '/*') | map('basename') | sort }}"
__scaling_plan_file: "{{ __scaling_dir }}/plan"
__scaling_command: ["{{ scaling_terraform }}", "-chdir={{ scaling_terraform_dir }}"]
__scaling_given:
  hosts: "{{ query('ansible.builtin.inventory_hostnames', scaling_hosts) }}"
  replace_monitors: "{{ scaling_replace_monitors }}"
  allow_downtime: "{{ scaling_allow_downtime }}"
