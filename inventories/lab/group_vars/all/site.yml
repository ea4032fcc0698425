---
honeypatch_cves: "{{ query('honeyfarm.deploy.cves') }}"

decoy_public_paths: [/var/www/html/index.html, /var/www/assets]

lab_site_enabled: true
lab_certificates:
  - path: /etc/ssl/private/site.pem
    certificate: "{{ lookup('honeyfarm.deploy.self_signed', honeyfarm_state_dir ~ '/lab-site.pem') }}"
lab_locations:
  - {path: /login, rewrite: /login.php}
  - {path: /cgi-bin/, cgi: /usr/lib/cgi-bin/}

webserver_certificates: "{{ lab_certificates }}"
# Apache's /icons/ is Debian's own alias.
webserver_sites:
  - root: /var/www/html
    php: true
    max_body_size: 256m
    certificate: /etc/ssl/private/site.pem
    locations: "{{ lab_locations + lab_server_locations | default([]) }}"
    snippets: "{{ lab_site_snippets | default({}) }}"

heap_guard_enabled: true
