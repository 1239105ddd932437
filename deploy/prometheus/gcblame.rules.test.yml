rule_files: [gcblame.rules.yml]
evaluation_interval: 1m

tests:
  - name: shares are of CPU time, and only a busy process raises the alert
    interval: 1m
    input_series:
      - {series: 'gcblame_process_cpu_seconds_total{service="a",instance="busy"}', values: 0+60x30}
      - {series: 'gcblame_gc_cpu_seconds_total{service="a",instance="busy",phase="minor"}', values: 0+15x30}
      - {series: 'gcblame_gc_cpu_seconds_total{service="a",instance="busy",phase="mark"}', values: 0+15x30}
      - {series: 'gcblame_process_cpu_seconds_total{service="a",instance="lean"}', values: 0+180x30}
      - {series: 'gcblame_gc_cpu_seconds_total{service="a",instance="lean",phase="minor"}', values: 0+45x30}
      - {series: 'gcblame_process_cpu_seconds_total{service="b",instance="quiet"}', values: 0+1x30}
      - {series: 'gcblame_gc_cpu_seconds_total{service="b",instance="quiet",phase="mark"}', values: 0+1x30}
      - {series: 'gcblame_process_cpu_seconds_total{service="c",instance="idle"}', values: 7+0x30}
      - {series: 'gcblame_gc_cpu_seconds_total{service="c",instance="idle",phase="mark"}', values: 5+0x30}
    promql_expr_test:
      - expr: instance:gcblame_gc_cpu:ratio_rate5m + 0
        eval_time: 10m
        exp_samples:
          - {labels: '{service="a",instance="busy"}', value: 0.5}
          - {labels: '{service="a",instance="lean"}', value: 0.25}
          - {labels: '{service="b",instance="quiet"}', value: 1}
      - expr: service:gcblame_gc_cpu:ratio_rate5m + 0
        eval_time: 10m
        exp_samples:
          - {labels: '{service="a"}', value: 0.3125} # 75 of 240 seconds
          - {labels: '{service="b"}', value: 1}
    alert_rule_test:
      - {alertname: OCamlGcShareHigh, eval_time: 10m}
      - alertname: OCamlGcShareHigh
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, service: a, instance: busy}
            exp_annotations:
              summary: busy spends 50% of its CPU in GC
              description: Find the lines that cause it in /debug/pprof/gc, or with gcblame top.

  - name: words become bytes, and promotion is a share of all words
    interval: 1m
    input_series:
      - {series: 'gcblame_allocated_words_total{heap="minor"}', values: 0+5400x10}
      - {series: 'gcblame_allocated_words_total{heap="major"}', values: 0+600x10}
      - {series: gcblame_promoted_words_total, values: 0+1500x10}
    promql_expr_test:
      - expr: instance:gcblame_allocated_bytes:rate5m + 0
        eval_time: 10m
        exp_samples: [{labels: "{}", value: 800}]
      - expr: instance:gcblame_promoted_words:ratio_rate5m + 0
        eval_time: 10m
        exp_samples: [{labels: "{}", value: 0.25}]

  - name: one long pause among thousands raises the alert, and it clears
    interval: 1m
    input_series:
      - {series: 'gcblame_gc_pause_seconds_bucket{instance="i",le="0.25"}', values: 0+6000x40}
      - {series: 'gcblame_gc_pause_seconds_bucket{instance="i",le="0.5"}', values: 0+6000x40}
      - {series: 'gcblame_gc_pause_seconds_bucket{instance="i",le="+Inf"}', values: 0+6000x14 90001+6000x25}
      - {series: 'gcblame_gc_pause_seconds_count{instance="i"}', values: 0+6000x14 90001+6000x25}
    promql_expr_test:
      - expr: round(1e4 * instance:gcblame_gc_pause_seconds:p99_rate5m)
        eval_time: 10m
        exp_samples: [{labels: '{instance="i"}', value: 2475}]
    alert_rule_test:
      - {alertname: OCamlGcPauseLong, eval_time: 14m}
      - alertname: OCamlGcPauseLong
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: i}
            exp_annotations:
              summary: i stood still for over 0.5 s in a GC pause
              description: Look at gcblame_compactions_total and gcblame_gc_triggers_total.
      - {alertname: OCamlGcPauseLong, eval_time: 30m}

  - name: a heap that keeps growing is a leak, and one that steps up once is not
    interval: 1m
    input_series:
      - {series: 'gcblame_major_heap_bytes{instance="leak"}', values: 100+1x480}
      - {series: 'gcblame_major_heap_bytes{instance="step"}', values: 100+0x300 400+0x180}
      - {series: 'gcblame_major_heap_bytes{instance="flat"}', values: 100+0x480}
    alert_rule_test:
      - alertname: OCamlHeapGrowing
        eval_time: 8h
        exp_alerts:
          - exp_labels: {severity: warning, instance: leak}
            exp_annotations:
              summary: The heap of leak has been growing for 6 hours
              description: See what stays live in /debug/pprof/heap.

  - name: missing figures are noticed
    interval: 1m
    input_series:
      - {series: 'up{job="gcblame",instance="down"}', values: 1 0+0x60}
      - {series: 'up{job="other",instance="unrelated"}', values: 0+0x60}
      - {series: 'gcblame_processes{instance="empty"}', values: 0+0x60}
      - {series: 'gcblame_processes{instance="fine"}', values: 1+0x60}
      - {series: 'gcblame_gaps_total{instance="fine"}', values: 0+0x5 1+0x55}
    alert_rule_test:
      - {alertname: GcblameNotWatching, eval_time: 4m}
      - alertname: GcblameNotWatching
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: gcblame, instance: down}
            exp_annotations:
              summary: down gives no GC figures
              description: gcblame serve is down or has no OCaml process. Its standard error says why.
          - exp_labels: {severity: warning, instance: empty}
            exp_annotations:
              summary: empty gives no GC figures
              description: gcblame serve is down or has no OCaml process. Its standard error says why.
      - alertname: GcblameLosingData
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: info, instance: fine}
            exp_annotations:
              summary: Some figures of fine are incomplete
              description: The standard error of gcblame serve says which.
      - {alertname: GcblameLosingData, eval_time: 50m}
