---
argument_specs:
  main: &main
    short_description: Name the operator's secrets that no clone may keep
    description:
      - Each item is resolved on the node, and the values go into `/etc/honeyfarm/secrets`, which only root can read.
        A change reloads the server gracefully. No value is logged or shown in a diff.
      - A value must be text of at least 8 bytes, and all together at most 1 MiB. Run `honeypatch.yml` again when a file,
        directive or variable changes.
    options:
      redaction_secrets:
        type: raw
        default: []
        description:
          - A list whose items have one of four keys.
          - "`value`: the secret itself, usually from Ansible Vault. Plain text in place of an item means the same."
          - "`file`: a file on the node. Its content counts, and so does each line of 8 bytes or more."
          - "`directive`: every argument of a directive in the server's configuration. Further words pick among its uses and are
            no secret, as in `proxy_set_header Authorization`, `SetEnv DB_PASSWORD` or `setenv.add-environment DB_PASSWORD`."
          - "`environment`: a variable in the server's environment."
  preflight: *main
