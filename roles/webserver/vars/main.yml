---
__webserver_named: "{{ webserver_name | honeyfarm.deploy.check_server_name }}"
__webserver_server: "{{ __webserver_named.value }}"
__webserver_units: {nginx: nginx, apache: apache2, lighttpd: lighttpd}
__webserver_unit: "{{ __webserver_units[__webserver_server] }}"
__webserver_php: php8.4-fpm

__webserver_packages:
  nginx: [nginx]
  apache: [apache2]
  lighttpd: [lighttpd, lighttpd-mod-openssl]
# An image has no sites yet, so it gets all that a site may need.
__webserver_wanted: >-
  {{ __webserver_packages[__webserver_server]
     + ([__webserver_php] if __webserver.php | default(true) else [])
     + (['fcgiwrap'] if __webserver_server == 'nginx' and __webserver.cgi | default(true) else []) }}

__webserver_given:
  sites: "{{ webserver_sites }}"
  snippets: "{{ webserver_snippets }}"
  balancers: "{{ webserver_balancers }}"
  tls_terminated: "{{ webserver_tls_terminated }}"
  http_port: "{{ webserver_http_port }}"
  https_port: "{{ webserver_https_port }}"
  ipv6: "{{ webserver_ipv6 }}"
  http2: "{{ webserver_http2 }}"
  tls13: "{{ webserver_tls13 }}"
  php_user: "{{ webserver_php_user }}"
  php_workers: "{{ webserver_php_workers }}"
  apache_mpm: "{{ webserver_apache_mpm }}"
  apache_workers: "{{ webserver_apache_workers }}"
  acme: "{{ acme_certificates | default([]) | length > 0 }}"
  apache_modules: "{{ webserver_apache_modules }}"
__webserver_checked: "{{ __webserver_given | honeyfarm.deploy.check_webserver(__webserver_server) }}"
__webserver_pems: >-
  {{ webserver_certificates | honeyfarm.deploy.check_certificates(
       'webserver_certificates', acme_certificates | default([]), honeyfarm_state_dir | default('')) }}

__webserver_node: "{{ __webserver_info.node }}"
__webserver_missing: "{{ __webserver_wanted | difference(__webserver_node.packages | default([])) }}"
# In check mode, packages that would be installed have no units to ask about.
__webserver_has_units: "{{ not ansible_check_mode or not __webserver_missing }}"
# Snippets are where passwords go.
__webserver_diff: "{{ ansible_diff_mode and not __webserver.has_snippets }}"

__webserver_apache_modules: [alias, dir, headers, http2, mime, proxy, proxy_fcgi, proxy_http, remoteip, rewrite, setenvif, ssl]
__webserver_apache_by_mpm:
  event: [mpm_event, cgid]
  prefork: [mpm_prefork, cgi]
