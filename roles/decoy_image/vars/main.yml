---
__decoy_image_dir: /var/lib/honeyfarm-decoy
__decoy_image_seed_file: "{{ honeyfarm_state_dir }}/decoy-seed"
# A decoy host has no site of its own, and shows that of a web node.
__decoy_image_site_host: "{{ inventory_hostname if 'webservers' in group_names else groups['webservers'] | default([]) | first | default(inventory_hostname) }}"
# The lookup makes the seed on first use. A dry run must not, and has no use for one.
__decoy_image_seed: >-
  {{ 'none' if ansible_check_mode and __decoy_image_seed_file is not file
     else lookup('ansible.builtin.password', __decoy_image_seed_file, length=40, chars=['ascii_letters', 'digits']) }}
__decoy_image_files: "{{ decoy_image_files | honeyfarm.deploy.check_decoy_files }}"
__decoy_image_own_entries: "{{ __decoy_image_public.entries | default([]) + __decoy_image_files.value }}"
__decoy_image_servers: [nginx, apache, lighttpd]
__decoy_image_server: "{{ webserver_name | default(group_names | intersect(__decoy_image_servers) | join) | trim | lower }}"
# A web node's own persona, or on a decoy host those of all web nodes.
__decoy_image_personas: >-
  {{ ([inventory_hostname] if 'webservers' in group_names else groups['webservers'] | default([]))
     | map('extract', hostvars) | map(attribute='honeypatch_persona', default=[]) | map('honeyfarm.deploy.check_personas')
     | map(attribute='value') | select | map('dict2items') | flatten | map(attribute='value')
     | unique(attribute='server') | selectattr('server', 'search', __decoy_image_server) | list }}
__decoy_image_target: "{{ __decoy_image_dir }}/{{ __decoy_image_system | default('base') }}"
