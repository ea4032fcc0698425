---
# The first is the suggested default. A persona arms the listed CVEs that are not opt-in.
- name: lighttpd-1.4.31
  banner: lighttpd/1.4.31
  versions: {server: 1.4.31, bash: 4.2.37, openssl: 1.0.1e, debian: "7"}
  cves: [CVE-2012-5533, CVE-2014-0160, CVE-2014-2323, CVE-2014-2324, CVE-2014-6271, CVE-2016-1000212, CVE-2018-19052]
- name: lighttpd-1.4.28
  banner: lighttpd/1.4.28
  versions: {server: 1.4.28, bash: 4.1.5, openssl: 0.9.8o, debian: "6"}
  cves: [CVE-2011-4362, CVE-2014-2323, CVE-2014-2324, CVE-2014-6271, CVE-2016-1000212, CVE-2018-19052]
- name: lighttpd-1.4.45
  banner: lighttpd/1.4.45
  versions: {server: 1.4.45, bash: 4.4.12, openssl: 1.1.0f, debian: "9"}
  cves: [CVE-2018-19052]
