---
rollout_batch_size: 25%
rollout_drain_timeout: 10m
rollout_drain_tasks: ""
rollout_return_tasks: ""
rollout_check_url: localhost/
