---
agent_shared_proxies: []
agent_port: 7443
agent_budget: {}
agent_limits: {}
