---
- name: Write the pool's size and limits
  ansible.builtin.copy:
    content: "{{ lookup('ansible.builtin.template', 'decoy.yml.j2') }}"
    dest: /etc/honeyfarm/conf.d/decoy.yml
    mode: "0644"
  notify: Renew decoys
