---
# All roles that site.yml runs, on one small farm. Its sites are unlike the lab's, so that the two cover more.
prerun: false
ansible:
  cfg:
    defaults:
      callback_result_format: yaml
      display_skipped_hosts: false
      display_ok_hosts: false
      forks: 8
      strategy: honeyfarm.deploy.quick
      interpreter_python: /usr/bin/python3
    connection:
      pipelining: true
  executor:
    backend: ansible-playbook
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
  playbooks:
    converge: converge.yml
scenario:
  test_sequence: [destroy, create, prepare, check, converge, idempotence, verify, destroy]
verifier:
  name: testinfra
  options:
    v: true
