---
# Alert rules for honeyfarm's metrics. They expect the scrape job to be named "honeyfarm".
groups:
  - name: honeyfarm
    rules:
      - alert: HoneyfarmMonitorDown
        expr: up{job="honeyfarm"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The monitor does not answer, so no attack is reported. See "systemctl status honeyfarm-monitor".
      - alert: HoneyfarmNodeSilent
        expr: honeyfarm_node_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The agent on {{ $labels.node }} does not answer."
      - alert: HoneyfarmSelfTestFailed
        expr: honeyfarm_self_test_passed == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} failed its self-test. Run verify.yml to see why."
      - alert: HoneyfarmHoneyPatchesLost
        expr: honeyfarm_package_lag{kind="unpatched"} > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} has Debian's own server. Build the packages again, and run upgrade.yml."
      - alert: HoneyfarmServerBehind
        expr: honeyfarm_package_lag{kind="server"} > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The server on {{ $labels.node }} has an update waiting. Run 'honeyfarm lag' there."
      - alert: HoneyfarmDecoysBehind
        expr: honeyfarm_package_lag{kind="decoy_base"} > 0
        for: 7d
        labels: {severity: info}
        annotations:
          summary: "The decoys' system on {{ $labels.node }} has been behind for a week."
      - alert: HoneyfarmRestartNeeded
        expr: honeyfarm_stale_processes > 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "Processes on {{ $labels.node }} still run replaced files. Run 'honeyfarm lag' there."
      - alert: HoneyfarmAptListsOld
        expr: time() - honeyfarm_apt_lists_timestamp_seconds > 7 * 86400
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} cannot see updates. Run 'apt-get update' there."
      - alert: HoneyfarmCertificateExpiring
        expr: honeyfarm_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The farm's certificate for {{ $labels.node }} ends within 14 days. Run site.yml."
      # The reasons left out are the attacker's doing, or the design's.
      - alert: HoneyfarmFallingBack
        expr: >-
          increase(honeyfarm_fallbacks_total{reason!~"budget|multiplexed|someone-elses|unparsable|too-early|too-late|too-large",
          reason!~"not-armed|verified|execution-not-local|too-many-connections"}[15m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "Attacks on {{ $labels.node }} get the plain patch: {{ $labels.reason }}."
      - alert: HoneyfarmPoolEmpty
        expr: honeyfarm_pool_warm == 0 and honeyfarm_pool_target > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "No decoy is warm on {{ $labels.node }}. Run 'honeyfarm status' there."
      - alert: HoneyfarmNoDecoyHost
        expr: honeyfarm_decoy_hosts_up == 0 and honeyfarm_decoy_hosts > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} reaches no decoy host."
      - alert: HoneyfarmDiversionsSlow
        expr: >-
          histogram_quantile(0.5, rate(honeyfarm_diversion_duration_seconds_bucket{placement="local"}[30m])) > 0.025
          or histogram_quantile(0.5, rate(honeyfarm_diversion_duration_seconds_bucket{placement="remote"}[30m])) > 0.15
        for: 45m
        labels: {severity: info}
        annotations:
          summary: "An attacker could time the {{ $labels.placement }} diversions on {{ $labels.node }}."
      - alert: HoneyfarmEventsDropped
        expr: increase(honeyfarm_events_dropped_total[15m]) > 0 or increase(honeyfarm_event_gaps_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Events of {{ $labels.node }} were lost. Is a disk full?"
      - alert: HoneyfarmOutputFailing
        expr: honeyfarm_output_failing == 1 or increase(honeyfarm_output_dropped_total[1h]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The output {{ $labels.output }} does not take alerts. Run 'honeyfarm test-alert' on the monitor."
