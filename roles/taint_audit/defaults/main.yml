---
taint_audit_servers: [{name: nginx}, {name: apache}, {name: lighttpd}]
taint_audit_secrets: []
taint_audit_environment: {}
taint_audit_packages: []
taint_audit_requests: 100
taint_audit_report: taint-audit.json
