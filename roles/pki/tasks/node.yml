---
- name: Make the node's folder for keys
  ansible.builtin.file:
    path: "{{ __pki_dir }}"
    state: directory
    mode: "0700"
  register: __pki_folder

- name: Check the node's key and certificate
  # In check mode there is nothing to look at on a fresh node.
  when: not (ansible_check_mode and (__pki_install is changed or __pki_folder is changed or not __pki_ca_pem))
  block:
    - name: Make the node's key
      community.crypto.openssl_privatekey:
        path: "{{ __pki_dir }}/node.key"
        type: ECC
        curve: secp256r1
        mode: "0600"
        regenerate: full_idempotence
      register: __pki_key

    - name: Read the node's certificate
      community.crypto.x509_certificate_info:
        path: "{{ __pki_dir }}/node.crt"
        valid_at:
          due: "+{{ pki_renew_days | int }}d"
      register: __pki_current
      failed_when: false

    - name: Trust the authority
      ansible.builtin.copy:
        src: "{{ __pki_ca_dir }}/ca.crt"
        dest: "{{ __pki_dir }}/ca.crt"
        mode: "0644"
      register: __pki_trust

    - name: Issue a certificate
      ansible.builtin.include_tasks: issue.yml
      when: >-
        __pki_key is changed or __pki_trust is changed
        or not __pki_current.valid_at.due | default(false)
        or __pki_current.public_key_fingerprints.sha256 != __pki_key.fingerprint.sha256
        or __pki_current.authority_key_identifier != (__pki_ca_pem | community.crypto.x509_certificate_info).subject_key_identifier
        or __pki_current.subject_ordered != __pki_subject
        or __pki_current.subject_alt_name != __pki_alt_names
