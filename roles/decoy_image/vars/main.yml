---
__decoy_image_dir: /var/lib/honeyfarm-decoy
__decoy_image_seed_file: "{{ honeyfarm_state_dir }}/decoy-seed"
# A decoy host has no site of its own, and shows that of a web node.
__decoy_image_site_host: "{{ inventory_hostname if 'webservers' in group_names else groups['webservers'] | default([]) | first | default(inventory_hostname) }}"
