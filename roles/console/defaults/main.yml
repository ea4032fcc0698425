---
console_address: 127.0.0.1
console_port: 8090
console_certificate: ""
console_proxy_addresses: []
console_proxy_user_header: X-Forwarded-User
console_proxy_admins: []
