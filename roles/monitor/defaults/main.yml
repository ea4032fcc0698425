---
monitor_max_age: 90d
monitor_max_size: 4GiB
monitor_self_test_every: 15m
monitor_internal_networks: unrouted
