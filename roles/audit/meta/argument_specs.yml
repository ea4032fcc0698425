---
argument_specs:
  main:
    short_description: Report what is armed where, and what is wrong with it
    description: The tags C(story), C(drift) and C(lag) pick among its checks.
    options:
      audit_vex_file:
        type: path
        description: Where the controller writes the OpenVEX statement. By default C(openvex.json) in C(honeyfarm_state_dir).
      audit_vex_author:
        type: str
        default: The operator of this site
        description: Who makes that statement, such as your organisation.
