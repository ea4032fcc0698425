---
heap_guard_enabled: false
heap_guard_sampling: 5%
heap_guard_max_padding: 256k
heap_guard_spread: at-once
heap_guard_patch_days: 30
heap_guard_units: []
heap_guard_users: []
