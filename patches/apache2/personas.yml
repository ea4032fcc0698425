---
# The first is the suggested default. A persona arms the listed CVEs that are not opt-in.
- name: apache-2.4.49
  banner: Apache/2.4.49 (Unix)
  versions: {server: 2.4.49, bash: 5.1.4, openssl: 1.1.1k, debian: "11"}
  cves: [CVE-2021-41773, CVE-2021-42013, CVE-2023-25690, CVE-2024-38475]
- name: apache-2.4.9
  banner: Apache/2.4.9 (Unix) OpenSSL/1.0.1f
  versions: {server: 2.4.9, bash: 4.3.11, openssl: 1.0.1f, debian: "7"}
  cves: [CVE-2014-0160, CVE-2014-6271, CVE-2016-5387, CVE-2021-40438, CVE-2023-25690, CVE-2024-38475]
- name: apache-2.2.9
  banner: Apache/2.2.9 (Unix) DAV/2
  versions: {server: 2.2.9, bash: 3.2.39, openssl: 0.9.8g, debian: "5"}
  cves: [CVE-2009-1890, CVE-2010-1452, CVE-2010-2791, CVE-2011-3192, CVE-2011-3368, CVE-2014-6271, CVE-2016-5387]
- name: apache-2.2.0
  banner: Apache/2.2.0 (Unix) DAV/2
  versions: {server: 2.2.0, bash: 3.1.17, openssl: 0.9.8c, debian: "4"}
  cves: [CVE-2005-3357, CVE-2009-1890, CVE-2010-1452, CVE-2011-3192, CVE-2011-3368, CVE-2014-6271, CVE-2016-5387]
