---
argument_specs:
  main: &main
    short_description: Issue and renew the certificates with which web nodes, decoy hosts and the monitor know each other
    description:
      - The authority's key stays on the controller, and each node's key on that node.
      - The role does nothing in a farm with neither decoy hosts nor a monitor.
    options:
      honeyfarm_state_dir:
        type: path
        description: Folder on the controller that holds the authority. Needed with decoy hosts or a monitor. Back it up.
      pki_valid_days:
        type: int
        default: 365
        description: Days for which a node's certificate is valid.
      pki_renew_days:
        type: int
        default: 120
        description: A run renews a certificate that has fewer days left than this. Run the playbook at least so often.
  preflight: *main
  install:
    short_description: Install what makes keys on a node
    options: {}
