---
decoy_pool_size: 8
decoy_max_decoys: 500
decoy_create_rate: 20
decoy_memory_mb: 128
decoy_disk_mb: 32
decoy_processes: 64
decoy_cpu_percent: 50
decoy_total_memory_percent: "{{ 25 if 'webservers' in group_names else 75 }}"
decoy_public_paths: []
decoy_files: []
