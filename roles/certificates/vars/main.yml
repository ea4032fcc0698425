---
__certificates_in_custody: "{{ (key_custody_mode | default('off') | honeyfarm.deploy.check_custody_mode).value != 'off' }}"
