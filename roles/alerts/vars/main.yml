---
__alerts_given:
  outputs: "{{ alerts_outputs }}"
  digest_every: "{{ alerts_digest_every }}"
  repeat_after: "{{ alerts_repeat_after }}"
  silent_after: "{{ alerts_silent_after }}"
  certificate_days: "{{ alerts_certificate_days }}"
  metrics_address: "{{ alerts_metrics_address }}"
  metrics_port: "{{ alerts_metrics_port }}"
  metrics_token: "{{ alerts_metrics_token }}"
__alerts_checked: "{{ __alerts_given | honeyfarm.deploy.check_alerts }}"
