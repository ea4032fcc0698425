---
- name: Look for LXC
  ansible.builtin.stat:
    path: /usr/bin/lxc-start
  register: __decoy_lxc

# An LXC that stays keeps its network as it is.
- name: Remove the decoys' system
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: "{{ ['/var/lib/honeyfarm-decoy'] + ([] if __decoy_lxc.stat.exists else ['/etc/systemd/system/lxc-net.service']) }}"
