---
# The monitor has a key of its own, so that it can share a machine with a web node.
__pki_monitor: "{{ __pki_for_monitor | default(false) }}"
__pki_dir: "{{ '/etc/honeyfarm/monitor/pki' if __pki_monitor else '/etc/honeyfarm/pki' }}"
__pki_ca_dir: "{{ honeyfarm_state_dir }}/pki"
__pki_needed: "{{ (groups['decoy_hosts'] | default([]) + groups['monitors'] | default([])) | length > 0 }}"

# A decoy host can only answer, and the monitor can only call. A web node calls the one and answers the other.
__pki_kinds:
  decoy-host: [TLS Web Server Authentication]
  web-node: [TLS Web Client Authentication, TLS Web Server Authentication]
  monitor: [TLS Web Client Authentication]
  # The role key_custody asks for these, from an authority of its own.
  key-host: [TLS Web Server Authentication]
  key-user: [TLS Web Client Authentication]
__pki_kind: "{{ 'monitor' if __pki_monitor else 'decoy-host' if 'decoy_hosts' in group_names else 'web-node' }}"
__pki_subject: [[commonName, "{{ inventory_hostname }}"]]
__pki_alt_names: ["DNS:{{ __pki_kind }}.honeyfarm.invalid"]

__pki_ca_pem: "{{ lookup('ansible.builtin.file', __pki_ca_dir ~ '/ca.crt', rstrip=false) if (__pki_ca_dir ~ '/ca.crt') is file else '' }}"
__pki_issued: "{{ __pki_ca_dir }}/{{ 'monitor' if __pki_monitor else 'node' }}-{{ inventory_hostname }}.crt"
