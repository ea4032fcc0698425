---
__console_given:
  address: "{{ console_address }}"
  port: "{{ console_port }}"
  certificate: "{{ console_certificate }}"
  proxy_addresses: "{{ console_proxy_addresses }}"
  proxy_user_header: "{{ console_proxy_user_header }}"
  proxy_admins: "{{ console_proxy_admins }}"
__console_pem: /etc/honeyfarm/monitor/console.pem
__console_checked: "{{ __console_given | honeyfarm.deploy.check_console(__console_pem) }}"
