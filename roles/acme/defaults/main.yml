---
acme_certificates: []
acme_directory: https://acme-v02.api.letsencrypt.org/directory
acme_terms_agreed: false
acme_email: ""
acme_challenge_dir: /var/lib/honeyfarm-acme
