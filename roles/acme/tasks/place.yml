---
- name: Make the folder for keys
  ansible.builtin.file:
    path: "{{ __acme_dir }}"
    state: directory
    mode: "0700"

- name: Make the account's key and the certificate's
  community.crypto.openssl_privatekey:
    path: "{{ item }}"
    type: ECC
    curve: secp256r1
    mode: "0600"
    regenerate: never
  loop: ["{{ __acme_dir }}/account.key", "{{ __acme_item.key }}"]

- name: Open the account
  community.crypto.acme_account:
    state: present
    terms_agreed: true
    contact: "{{ ['mailto:' ~ acme_email | trim] if acme_email | trim else [] }}"

- name: Describe the certificate
  community.crypto.openssl_csr_pipe:
    privatekey_path: "{{ __acme_item.key }}"
    subject_alt_name: "{{ __acme_item.names | map('regex_replace', '^', 'DNS:') }}"
  register: __acme_request

- name: Ask for the challenges
  community.crypto.acme_certificate_order_create:
    csr_content: "{{ __acme_request.csr }}"
  register: __acme_order
