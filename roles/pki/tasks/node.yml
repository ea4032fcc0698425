---
- name: Look at the node's key and certificates
  ansible.builtin.find:
    paths: "{{ __pki_dir | dirname }}"
    patterns: [ca.crt, node.crt, node.key]
    recurse: true
    get_checksum: true
  register: __pki_found

# The controller keeps a copy of each certificate, so a node that is in order costs one task.
- name: Issue a certificate
  ansible.builtin.include_tasks: issue.yml
  when: >-
    not (__pki_ca_pem and issued_pem and key and key.mode == '0600'
         and files[__pki_dir ~ '/ca.crt'].checksum | default('') == __pki_ca_pem | hash('sha1')
         and files[__pki_dir ~ '/node.crt'].checksum | default('') == issued_pem | hash('sha1')
         and files[__pki_dir ~ '/node.crt'].mtime >= key.mtime
         and issued.subject_alt_name == __pki_alt_names
         and issued.extended_key_usage == __pki_kinds[__pki_kind]
         and issued.not_after > '%Y%m%d%H%M%SZ' | strftime(now().timestamp() + pki_renew_days | int * 86400, utc=true))
  vars:
    files: "{{ dict(__pki_found.files | map(attribute='path') | zip(__pki_found.files)) }}"
    key: "{{ files[__pki_dir ~ '/node.key'] | default({}) }}"
    issued_pem: "{{ lookup('ansible.builtin.file', __pki_issued, rstrip=false) if __pki_issued is file else '' }}"
    issued: "{{ issued_pem | community.crypto.x509_certificate_info }}"
