---
webserver_sites:
  - root: /srv/site

# Nothing is armed until you list it. Outside scanners will report an armed site as vulnerable: read cves.md first.
# honeypatch_cves: [CVE-2017-7529]
