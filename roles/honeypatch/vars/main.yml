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
__honeypatch_probing:
  host: "{{ verify_host | default('localhost') }}"
  requests: "{{ verify_requests | default({}) }}"
  http_port: "{{ webserver_http_port | default(80) }}"
  https_port: "{{ webserver_https_port | default(443) }}"
__honeypatch_self_test: >-
  {{ __honeypatch_probing | honeyfarm.deploy.check_self_test(
       __webserver_server, __honeypatch_policy.value.cves, extra_dirs=honeypatch_extra_dirs) }}
__honeypatch_armable: >-
  {{ __webserver_node | honeyfarm.deploy.check_armable(
       __webserver_checked.value.planned_modules, __honeypatch_install_pending | default(false), __honeypatch_policy.value.cves) }}
