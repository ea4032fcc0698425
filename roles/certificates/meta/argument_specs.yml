---
argument_specs:
  main:
    short_description: Write a server's or a balancer's certificates and keys
    description: The roles C(webserver) and C(loadbalancer) call it. It has no variable for operators.
    options: {}
