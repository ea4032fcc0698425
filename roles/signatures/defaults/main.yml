---
signatures_mode: observe
signatures_expiry: 30d
signatures_min_requests: 1000
signatures_samples_per_second: 10
