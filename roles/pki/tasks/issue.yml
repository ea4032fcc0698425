---
- name: Say that a certificate would be issued
  ansible.builtin.debug:
    msg: "{{ inventory_hostname }} would get a new certificate."
  changed_when: true
  when: ansible_check_mode

- name: Issue the node's certificate
  when: not ansible_check_mode
  block:
    - name: Install what makes keys
      ansible.builtin.import_tasks: install.yml

    - name: Make the node's folder for keys
      ansible.builtin.file:
        path: "{{ __pki_dir }}"
        state: directory
        mode: "0755"

    - name: Make the node's key
      community.crypto.openssl_privatekey:
        path: "{{ __pki_dir }}/node.key"
        type: ECC
        curve: secp256r1
        owner: "{{ 'honeyfarm-monitor' if __pki_monitor else 'root' }}"
        mode: "0600"

    - name: Ask for a certificate
      community.crypto.openssl_csr_pipe:
        privatekey_path: "{{ __pki_dir }}/node.key"
        common_name: "{{ inventory_hostname }}"
        subject_alt_name: "{{ __pki_alt_names }}"
        extended_key_usage: "{{ __pki_kinds[__pki_kind] }}"
      register: __pki_request

    # Signing copies whatever the request holds, and a decoy host may be in an attacker's hands.
    - name: Check that the node asks for no more than is its due
      ansible.builtin.assert:
        that:
          - request.subject_ordered == __pki_subject
          - request.subject_alt_name == __pki_alt_names
          - request.extended_key_usage == __pki_kinds[__pki_kind]
          - request.extensions_by_oid | length == 2
        fail_msg: "{{ inventory_hostname }} asks for another certificate than it was told to. Treat it as broken into, and rebuild it."
        quiet: true
      vars:
        request: "{{ __pki_request.csr | community.crypto.openssl_csr_info }}"

    - name: Sign the request on the controller
      community.crypto.x509_certificate:
        path: "{{ __pki_issued }}"
        force: true
        mode: "0644"
        provider: ownca
        csr_content: "{{ __pki_request.csr }}"
        ownca_path: "{{ __pki_ca_dir }}/ca.crt"
        ownca_privatekey_path: "{{ __pki_ca_dir }}/ca.key"
        ownca_not_before: -1d
        ownca_not_after: "+{{ pki_valid_days | int }}d"
      delegate_to: localhost
      become: false
      vars:
        ansible_python_interpreter: "{{ ansible_playbook_python }}"

    - name: Install the certificates
      ansible.builtin.copy:
        src: "{{ item.value }}"
        dest: "{{ __pki_dir }}/{{ item.key }}"
        mode: "0644"
      loop: "{{ {'ca.crt': __pki_ca_dir ~ '/ca.crt', 'node.crt': __pki_issued} | dict2items }}"
      loop_control:
        label: "{{ item.key }}"
