---
architecture: x86_64
creation_date: 1
properties:
  description: Debian 13 for honeyfarm
templates:
  /etc/hostname: {when: [create, copy], template: hostname.tpl}
  /etc/hosts: {when: [create, copy], template: hosts.tpl}
  /etc/resolv.conf: {when: [start], template: resolv.conf.tpl}
