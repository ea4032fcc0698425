---
argument_specs:
  main:
    short_description: Show with taint tracking that a clone holds nothing of other clients or of the operator
    description:
      - Runs against one Debian 13 host that is no part of a farm, where it installs compilers.
      - Builds are kept there in C(/var/cache/honeyfarm-audit), by the content of their inputs.
    options:
      taint_audit_servers:
        type: list
        elements: dict
        default: [{name: nginx}, {name: apache}, {name: lighttpd}]
        description: What to audit. A server may be listed more than once.
        options:
          name:
            type: str
            required: true
            choices: [nginx, apache, lighttpd]
            description: The server.
          patches:
            type: list
            elements: path
            description: Patch files on the controller, applied in this order after honeyfarm's series.
          modules:
            type: list
            elements: path
            description: Folders on the controller, each with the source of one module to build and load.
          annotations:
            type: str
            description: Lines to add to the server's C(audit.txt).
          configuration:
            type: str
            description: Directives to add to the audited site.
          without:
            type: list
            elements: str
            choices: [unmap, copy-back, move-back, blank-shared, openssl-heap, wipe-frees, environment, values]
            description: Wiping rules to switch off, one at a time, in extra trials that only add to the report.
          pointers:
            type: str
            choices: [annotated, all]
            description: Where a pointer's label passes to the data behind it. C(all) is another build, and over-taints.
      taint_audit_secrets:
        type: list
        elements: str
        default: []
        description: Values of 8 bytes or more to label wherever the server reads them, and to list for redaction.
      taint_audit_environment:
        type: dict
        default: {}
        description: Variables for the server's environment. Their values, of 8 bytes or more, are labelled but not listed.
      taint_audit_packages:
        type: list
        elements: str
        default: []
        description: Debian packages that your patches and modules need.
      taint_audit_requests:
        type: int
        default: 100
        description: Ordinary requests to serve before the attacks, from 1 to 10000.
      taint_audit_report:
        type: path
        default: taint-audit.json
        description: File on the controller for the report. A relative path starts from the working folder.
