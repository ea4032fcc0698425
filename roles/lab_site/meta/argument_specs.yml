---
argument_specs:
  main:
    short_description: Install the lab's pages and scripts
    description: "`inventories/lab/group_vars` publishes them through the variables of the `webserver` role."
    options:
      lab_site_enabled:
        type: bool
        default: false
        description: Whether `site.yml` installs them. They overwrite files under `/var/www` and `/usr/lib/cgi-bin`.
