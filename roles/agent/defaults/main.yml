---
agent_shared_proxies: []
agent_port: 7443
agent_monitor_port: 7444
agent_budget: {}
agent_limits: {}
