---
__decoy_pool_size: "{{ decoy_pool_size | honeyfarm.deploy.check_pool_size }}"
# Each setting of decoy.yml, with its value, its least and its greatest.
__decoy_settings:
  max_decoys: ["{{ decoy_max_decoys | int }}", 1, 1000]
  pool_size: ["{{ __decoy_pool_size.value or 0 }}", 0, "{{ decoy_max_decoys | int }}"]
  create_rate: ["{{ decoy_create_rate | int }}", 1, 100]
  memory_mb: ["{{ decoy_memory_mb | int }}", 32, 16384]
  disk_mb: ["{{ decoy_disk_mb | int }}", 1, "{{ decoy_memory_mb | int // 2 }}"]
  processes: ["{{ decoy_processes | int }}", 16, 4096]
  cpu_percent: ["{{ decoy_cpu_percent | int }}", 1, 400]
  total_memory_percent: ["{{ decoy_total_memory_percent | int }}", 1, 90]
__decoy_problems: >-
  {{ __decoy_pool_size.problem or '' }}
  {% for name, (value, least, greatest) in __decoy_settings.items() if not least <= value <= greatest -%}
  decoy_{{ name }} is {{ value }}: use {{ least }} to {{ greatest }}.
  {% endfor %}
