---
webserver_name: "{{ group_names | intersect(['nginx', 'apache', 'lighttpd']) | join(' and ') }}"
webserver_sites: []
webserver_certificates: []
webserver_snippets: {}
webserver_balancers: >-
  {{ groups['loadbalancers'] | default([]) | map('extract', hostvars)
     | map(attribute='honeyfarm_address', default='a balancer that has no honeyfarm_address') | list }}
webserver_tls_terminated: >-
  {{ 'terminate' in groups['loadbalancers'] | default([]) | map('extract', hostvars)
     | map(attribute='haproxy_mode', default='') | map('trim') | map('lower') }}
webserver_http_port: 80
webserver_https_port: 443
webserver_ipv6: true
webserver_http2: true
webserver_tls13: true
webserver_php_user: www-app
webserver_php_workers: 20
webserver_apache_mpm: event
webserver_apache_workers: 512
webserver_apache_modules: []
