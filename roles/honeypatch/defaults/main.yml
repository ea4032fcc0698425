---
honeypatch_cves: persona
honeypatch_persona: []
honeypatch_exempt_sources: []
decoy_timeout: 300
decoy_placement: auto
