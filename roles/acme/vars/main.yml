---
__acme_dir: "{{ honeyfarm_state_dir }}/acme"
__acme_checked: >-
  {{ acme_certificates | honeyfarm.deploy.check_acme_orders(honeyfarm_state_dir | default(''), acme_directory, acme_terms_agreed) }}
