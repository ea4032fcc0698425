---
# CVE-2018-19052 needs a path that lacks the final slash of its target.
lab_server_locations:
  - {path: /assets, alias: /var/www/assets/}
  - {path: /private/, alias: /var/www/assets/}

lab_site_snippets:
  lighttpd: |
    auth.backend = "plain"
    auth.backend.plain.userfile = "/var/www/private.users"
    auth.require = ("/private/" => ("method" => "basic", "realm" => "Staff", "require" => "valid-user"))
