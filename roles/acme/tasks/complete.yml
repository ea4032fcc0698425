---
- name: Have the authority check the challenges
  community.crypto.acme_certificate_order_validate:
    order_uri: "{{ __acme_order.order_uri }}"
    challenge: http-01

- name: Fetch the certificate
  community.crypto.acme_certificate_order_finalize:
    order_uri: "{{ __acme_order.order_uri }}"
    csr_content: "{{ __acme_request.csr }}"
    fullchain_dest: "{{ __acme_item.chain }}"
    deactivate_authzs: on_error

- name: Note who issued it
  ansible.builtin.copy:
    content: "{{ acme_directory | trim }}"
    dest: "{{ __acme_item.chain }}.directory"
    mode: "0644"
