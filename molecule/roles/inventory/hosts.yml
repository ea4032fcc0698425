---
webservers:
  children:
    nginx: {hosts: {nginx-1: {ansible_host: honeyfarm-test-roles-nginx-1}}}
    apache: {hosts: {apache-1: {ansible_host: honeyfarm-test-roles-apache-1}}}
    lighttpd: {hosts: {lighttpd-1: {ansible_host: honeyfarm-test-roles-lighttpd-1}}}
loadbalancers: {hosts: {front: {ansible_host: honeyfarm-test-roles-front}}}
decoy_hosts: {hosts: {front: {ansible_host: honeyfarm-test-roles-front}}}
