---
redaction_secrets: []
