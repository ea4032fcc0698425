---
key_custody_mode: local
