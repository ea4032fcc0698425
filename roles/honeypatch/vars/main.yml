---
__honeypatch_given:
  cves: "{{ honeypatch_cves }}"
  persona: "{{ honeypatch_persona }}"
  exempt_sources: "{{ honeypatch_exempt_sources }}"
  timeout: "{{ decoy_timeout }}"
  placement: "{{ decoy_placement }}"
__honeypatch_policy: >-
  {{ __honeypatch_given | honeyfarm.deploy.check_policy(
       __webserver_server, groups['decoy_hosts'] | default([]), extra_dirs=honeypatch_extra_dirs) }}
__honeypatch_armable: >-
  {{ __webserver_node | honeyfarm.deploy.check_armable(
       __webserver_checked.value.planned_modules, __honeypatch_install_pending | default(false), __honeypatch_policy.value.cves) }}
