---
lab_site_enabled: false
