---
# CVE-2018-19052 needs a path that lacks the final slash of its target.
lab_server_locations:
  - {path: /assets, alias: /var/www/assets/}
