---
- name: Add honeyfarm's packages to a host that no other role gives them
  ansible.builtin.include_role:
    name: honeyfarm.deploy.packages
  when: __key_custody_wanted and group_names | intersect(['webservers', 'decoy_hosts', 'monitors']) | length == 0

- name: Install the key service
  ansible.builtin.import_tasks: install.yml
  when: __key_custody_wanted

- name: Issue certificates for the calls to key hosts
  ansible.builtin.include_role:
    name: honeyfarm.deploy.pki
  # An authority of their own: no certificate of a decoy host or a monitor counts here.
  vars:
    __pki_needed: true
    __pki_dir: /etc/honeyfarm/keys/pki
    __pki_ca_dir: "{{ honeyfarm_state_dir }}/key-pki"
    __pki_kind: "{{ 'key-host' if __key_custody.listen else 'key-user' }}"
  when: __key_custody.mode == 'host' or __key_custody.listen != ''

- name: Set up the key service
  honeyfarm.deploy.key_service:
    settings: "{{ __key_custody }}"
  register: __key_custody_node

- name: Move OpenSSH's host keys
  honeyfarm.deploy.ssh_host_keys:
    held: "{{ __key_custody.ssh }}"
  when: __key_custody.ssh or __key_custody_node.ssh

- name: Move the TLS keys that another mode holds
  ansible.builtin.include_tasks: move.yml
  when:
    - __key_custody.tls
    # A store may also hold keys for files that are gone.
    - __key_custody_node.surplus or __key_custody_node.files.values() | reject('eq', __key_custody.mode) | list | length > 0

- name: Take away what is no longer needed
  honeyfarm.deploy.key_service:
    settings: "{{ __key_custody }}"
    prune: true
  when: __key_custody_node.surplus
