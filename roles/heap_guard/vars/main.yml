---
__heap_guard_given:
  enabled: "{{ false if __heap_guard_removing | default(false) else heap_guard_enabled }}"
  sampling: "{{ heap_guard_sampling }}"
  max_padding: "{{ heap_guard_max_padding }}"
  spread: "{{ heap_guard_spread }}"
  patch_days: "{{ heap_guard_patch_days }}"
  units: "{{ heap_guard_units }}"
  users: "{{ heap_guard_users }}"
__heap_guard_checked: "{{ __heap_guard_given | honeyfarm.deploy.check_heap_guard(__webserver_unit) }}"
__heap_guard: "{{ __heap_guard_checked.value }}"

__heap_guard_drop_in: honeyfarm-heap-guard.conf
# The units that have the drop-in.
__heap_guard_before: >-
  {{ __heap_guard_found.files | map(attribute='path') | map('dirname') | map('basename')
     | map('regex_replace', '[.]service[.]d$', '') | list }}
__heap_guard_changing: "{{ __heap_guard.units | symmetric_difference(__heap_guard_before) }}"
