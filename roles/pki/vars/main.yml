---
__pki_dir: /etc/honeyfarm/pki
__pki_ca_dir: "{{ honeyfarm_state_dir }}/pki"
__pki_needed: "{{ groups['decoy_hosts'] | default([]) | length > 0 }}"

# A decoy host can only answer, and a web node can only call.
__pki_kinds:
  decoy-host: {usage: serverAuth, usage_text: TLS Web Server Authentication}
  web-node: {usage: clientAuth, usage_text: TLS Web Client Authentication}
__pki_kind: "{{ 'decoy-host' if 'decoy_hosts' in group_names else 'web-node' }}"
__pki_subject: [[commonName, "{{ inventory_hostname }}"]]
__pki_alt_names: ["DNS:{{ __pki_kind }}.honeyfarm.invalid"]

__pki_ca_pem: "{{ lookup('ansible.builtin.file', __pki_ca_dir ~ '/ca.crt', rstrip=false) if (__pki_ca_dir ~ '/ca.crt') is file else '' }}"
__pki_issued: "{{ __pki_ca_dir }}/node-{{ inventory_hostname }}.crt"
