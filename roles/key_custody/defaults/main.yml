---
key_custody_mode: "off"
key_custody_ssh: false
key_custody_users: [www-data, haproxy]
key_custody_port: 7445
