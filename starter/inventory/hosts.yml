---
# Terraform's nodes join these groups by themselves. The collection's inventories/example shows how to list other hosts.
webservers:
  children:
    nginx:
    apache:
    lighttpd:
loadbalancers:
decoy_hosts:
monitors:
