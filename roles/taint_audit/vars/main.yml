---
__taint_audit_source_dir: "{{ role_path | realpath | dirname | dirname }}"
__taint_audit_sources:
  - packaging/common.sh
  - patches
  - plugins/module_utils/search_memory.py
  - roles/taint_audit/files
  - runtime/glue
  - runtime/lib/audit
  - runtime/lib/include
  - runtime/lib/src
__taint_audit_package_of: {nginx: nginx, apache: apache2, lighttpd: lighttpd}
__taint_audit_tools:
  - autoconf
  - automake
  - clang-19
  - dpkg-dev
  - iproute2
  - libclang-rt-19-dev
  - libcrypt-dev
  - libexpat1-dev
  - libnghttp2-dev
  - libpcre2-dev
  - libhyperscan-dev
  - libssl-dev
  - libtool
  - llvm-19
  - make
  - openssl
  - pkgconf
  - python3-cryptography
  - python3-h2
  - python3-yaml
  - quilt
  - uuid-dev
  - zlib1g-dev
