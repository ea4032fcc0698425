---
pki_valid_days: 365
pki_renew_days: 120
