---
honeypatch_cves: []
decoy_timeout: 300
decoy_placement: auto
