---
argument_specs:
  main:
    short_description: Grow, shrink and replace a farm that Terraform made
    description:
      - "The playbooks `scale` and `replace` run it on the controller, so set these for the group `all`. See [Scaling](scaling.md)."
    options:
      scaling_terraform_dir:
        type: path
        description: The Terraform root, which passes on the module's outputs `nodes` and `outdated`. The lab and the starter set it.
      scaling_terraform:
        type: str
        description: The command, such as `tofu`. By default the environment's `TERRAFORM`, or `terraform`.
      scaling_playbook:
        type: str
        default: honeyfarm.deploy.site
        description: The playbook that sets a node up. Name your own if it also deploys the site's files.
      scaling_hosts:
        type: str
        default: all
        description: A pattern of hosts. Only outdated nodes that match are replaced.
      scaling_replace_monitors:
        type: raw
        default: false
        description: Replace outdated monitors too. Their history and accounts go with them.
      scaling_allow_downtime:
        type: raw
        default: false
        description: Replace a balancer or web node that is alone in its pool.
