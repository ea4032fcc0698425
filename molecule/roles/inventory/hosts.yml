---
webservers:
  children:
    nginx: {hosts: {nginx-1: {}}}
    apache: {hosts: {apache-1: {}}}
    lighttpd: {hosts: {lighttpd-1: {}}}
loadbalancers: {hosts: {front: {}}}
decoy_hosts: {hosts: {front: {}}}
