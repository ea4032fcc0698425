---
# Check mode changes nothing, so one bare Debian instance stands in for every host.
test_instance: "{{ 'honeyfarm-test-roles-fresh' if ansible_check_mode else ansible_host }}"
test_checkout: "{{ lookup('ansible.builtin.env', 'MOLECULE_PROJECT_DIRECTORY') }}"
test_certificate: "{{ lookup('honeyfarm.deploy.self_signed', honeyfarm_state_dir ~ '/site.pem') }}"
test_backend: http://{{ hostvars['front'].honeyfarm_address }}:9000

honeyfarm_state_dir: "{{ test_checkout }}/.state/roles"
honeyfarm_build_dir: "{{ test_checkout }}/build"
honeyfarm_address: "{{ lookup('ansible.builtin.file', honeyfarm_state_dir ~ '/address-' ~ inventory_hostname) }}"

honeypatch_cves:
  - "cve-2021-41773 "
  - CVE-2017-7529
  - CVE-2018-19052
  - {id: CVE-2014-6271, timeout: 90s}
decoy_timeout: 5m
decoy_pool_size: 1
redaction_secrets:
  - value: secret-from-vault
  - file: /etc/site-password
  - environment: SITE_TOKEN
  - directive: "{{ test_directives[webserver_name] }}"
test_directives:
  nginx: set $db_password
  apache: SetEnv DB_PASSWORD
  lighttpd: setenv.add-environment DB_PASSWORD

haproxy_pools:
  - {group: nginx, http_port: 8081, https_port: 8441}
  - {group: apache, http_port: 8082, https_port: 8442}
  - {group: lighttpd, http_port: 8083, https_port: 8443}
haproxy_certificates: "{{ webserver_certificates }}"

lab_site_enabled: true
webserver_apache_mpm: prefork
webserver_apache_workers: 64
webserver_certificates:
  - {path: /etc/ssl/private/site.pem, certificate: "{{ test_certificate }}"}
webserver_sites:
  - names: [localhost]
    root: /var/www/html
    php: true
    max_body_size: 1m
    certificate: /etc/ssl/private/site.pem
    locations:
      - {path: /login, rewrite: /login.php}
      - {path: /cgi-bin, cgi: /usr/lib/cgi-bin}
      - {path: /assets, alias: /var/www/assets}
      - {path: /api, proxy: "{{ test_backend }}"}
    snippets:
      nginx: set $db_password "secret-in-config";
      apache: SetEnv DB_PASSWORD "secret-in-config"
      lighttpd: setenv.add-environment = ("DB_PASSWORD" => "secret-in-config")
  - names: [app.test, "*.app.test"]
    max_body_size: 100m
    locations:
      - {path: /, proxy: "{{ test_backend }}"}
      - {path: /static/, alias: /var/www/assets}
  - names: [shop.test]
    root: /var/www/html
    php: true
    fallback: /info.php
    certificate: /etc/ssl/private/site.pem
    redirect_to_https: true
