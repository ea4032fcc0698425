---
verify_host: localhost
verify_requests: {}
