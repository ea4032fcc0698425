---
- name: Check that the node can have a certificate
  ansible.builtin.assert:
    that: not problem
    fail_msg: "{{ problem or '' }}"
    quiet: true
  when: __pki_needed
  vars:
    problem: >-
      {% if honeyfarm_state_dir is undefined -%}
      Set honeyfarm_state_dir to a private folder on the controller, for the certificate authority.
      {% elif 'decoy_hosts' in group_names and 'webservers' in group_names -%}
      {{ inventory_hostname }} is a web node and a decoy host, so attackers' code would run on a web node.
      Take it out of one group, or choose that openly with decoy_placement: local.
      {% elif inventory_hostname | length > 64 -%}
      A certificate cannot hold the name {{ inventory_hostname }}. Use at most 64 characters, and set ansible_host.
      {% elif not 0 < pki_renew_days | int < pki_valid_days | int <= 1825 -%}
      pki_renew_days is {{ pki_renew_days }} and pki_valid_days is {{ pki_valid_days }}.
      Make the first at least 1 and below the second, and the second at most 1825.
      {% endif %}
