---
- name: Look at the web server
  ansible.builtin.import_role:
    name: honeyfarm.deploy.webserver
    tasks_from: context

- name: Check the probes
  ansible.builtin.assert:
    that: not (__webserver_named.problem or __verify_probes.problem)
    fail_msg: "{{ __webserver_named.problem or __verify_probes.problem }}"
    quiet: true

- name: Trigger each armed CVE and search its clone
  honeyfarm.deploy.verify_clones:
    server: "{{ __webserver_server }}"
    probes: "{{ __verify_probes.value }}"
    host: "{{ verify_host | trim }}"
    http_port: "{{ webserver_http_port }}"
    https_port: "{{ webserver_https_port }}"
  register: __verify_result
