---
__signatures_given:
  mode: "{{ signatures_mode }}"
  expiry: "{{ signatures_expiry }}"
  min_requests: "{{ signatures_min_requests }}"
  samples_per_second: "{{ signatures_samples_per_second }}"
__signatures_checked: "{{ __signatures_given | honeyfarm.deploy.check_signatures }}"
