---
__redaction_items: "{{ redaction_secrets | honeyfarm.deploy.check_secrets }}"
