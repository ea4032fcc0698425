---
__honeypatch_policy: >-
  {{ honeypatch_cves | honeyfarm.deploy.check_policy(__webserver_server, decoy_timeout, decoy_placement, groups['decoy_hosts'] | default([])) }}
__honeypatch_armable: >-
  {{ __webserver_node | honeyfarm.deploy.check_armable(
       __webserver_checked.value.planned_modules, __honeypatch_install_pending | default(false)) }}
