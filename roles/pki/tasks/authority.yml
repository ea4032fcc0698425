---
# A renewed authority keeps its key and its name, so the certificates that it has signed stay good.
- name: Make or renew the authority on the controller  # noqa: run-once[task]
  delegate_to: localhost
  become: false
  run_once: true
  when: >-
    not __pki_ca_pem or (__pki_ca_dir ~ '/ca.key') is not file
    or (__pki_ca_pem | community.crypto.x509_certificate_info).not_after < '%Y%m%d%H%M%SZ' | strftime(due, utc=true)
  vars:
    due: "{{ now().timestamp() + 1825 * 86400 }}"
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Make the authority's folder
      ansible.builtin.file:
        path: "{{ __pki_ca_dir }}"
        state: directory
        mode: "0700"

    - name: Make the authority's key and certificate
      when: not ansible_check_mode
      block:
        - name: Make the authority's key
          community.crypto.openssl_privatekey:
            path: "{{ __pki_ca_dir }}/ca.key"
            type: ECC
            curve: secp256r1
            mode: "0600"
            regenerate: never

        - name: Describe the authority
          community.crypto.openssl_csr_pipe:
            privatekey_path: "{{ __pki_ca_dir }}/ca.key"
            common_name: honeyfarm authority
            use_common_name_for_san: false
            basic_constraints: ["CA:TRUE", "pathlen:0"]
            basic_constraints_critical: true
            key_usage: [keyCertSign]
            key_usage_critical: true
          register: __pki_ca_request

        - name: Sign the authority's certificate
          community.crypto.x509_certificate:
            path: "{{ __pki_ca_dir }}/ca.crt"
            provider: selfsigned
            privatekey_path: "{{ __pki_ca_dir }}/ca.key"
            csr_content: "{{ __pki_ca_request.csr }}"
            selfsigned_not_before: -1d
            selfsigned_not_after: +3650d
            force: true
            mode: "0644"
