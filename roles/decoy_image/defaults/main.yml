---
decoy_image_programs_dir: "{{ honeyfarm_build_dir | default(role_path | realpath | dirname | dirname ~ '/build') }}/decoy"
decoy_image_mirrors: []
decoy_image_public_paths: []
decoy_image_files: "{{ decoy_files | default([]) }}"
