---
# The tests count decoys and diversions, and a self-test must not fall among them.
monitor_self_test_every: 1d
