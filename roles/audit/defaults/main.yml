---
audit_vex_file: "{{ honeyfarm_state_dir }}/openvex.json"
audit_vex_author: The operator of this site
