---
__verify_probes: "{{ verify_requests | honeyfarm.deploy.check_probes(__webserver_server, extra_dirs=honeypatch_extra_dirs | default([])) }}"
