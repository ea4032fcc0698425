---
- name: Look for LXC and nftables
  ansible.builtin.stat:
    path: "{{ item }}"
    get_checksum: false
    get_mime: false
  loop: [/usr/bin/lxc-start, /usr/sbin/nft]
  register: __decoy_programs

# It would add a bridge, a DHCP server and forwarding, of which decoys need none. An LXC that was here before stays as it is.
- name: Keep LXC's own network from starting
  ansible.builtin.file:
    path: /etc/systemd/system/lxc-net.service
    src: /dev/null
    state: link
  when: not __decoy_programs.results[0].stat.exists

# A fresh host has no package lists, and a check must not fetch them.
- name: Install LXC and nftables
  ansible.builtin.apt:
    name: [lxc, nftables]
    install_recommends: false
    update_cache: true
  when: __decoy_programs.results | rejectattr('stat.exists') | length > 0 and not ansible_check_mode
