---
signatures_mode: block
