---
honeypatch_cves: persona
honeypatch_persona: []
honeypatch_exempt_sources: []
honeypatch_extra_dirs: []
decoy_timeout: 300
decoy_placement: auto
