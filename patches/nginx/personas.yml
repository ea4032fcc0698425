---
# The first is the suggested default. A persona arms the listed CVEs that are not opt-in.
- name: nginx-1.4.0
  banner: nginx/1.4.0
  versions: {server: 1.4.0, bash: 4.2.37, openssl: 1.0.1e, debian: "7"}
  cves: [CVE-2013-2028, CVE-2014-0160, CVE-2017-7529]
- name: nginx-1.10.3
  banner: nginx/1.10.3
  versions: {server: 1.10.3, bash: 4.4.12, openssl: 1.1.0f, debian: "9"}
  cves: [CVE-2017-7529]
- name: nginx-0.7.61
  banner: nginx/0.7.61
  versions: {server: 0.7.61, bash: 3.2.39, openssl: 0.9.8g, debian: "5"}
  cves: [CVE-2009-2629, CVE-2017-7529]
