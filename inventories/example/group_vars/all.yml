---
# Keys and the seed of the invented data. Keep it private, and back it up.
honeyfarm_state_dir: "{{ inventory_dir | dirname }}/.state"
honeyfarm_build_dir: "{{ inventory_dir | dirname }}/build"

# Nothing is armed until it is listed. The state observe tries a CVE on real traffic first.
honeypatch_cves: []
