---
__monitor_given:
  max_age: "{{ monitor_max_age }}"
  max_size: "{{ monitor_max_size }}"
  self_test_every: "{{ monitor_self_test_every }}"
  internal_networks: "{{ monitor_internal_networks }}"
__monitor_checked: "{{ __monitor_given | honeyfarm.deploy.check_monitor(groups, hostvars) }}"
