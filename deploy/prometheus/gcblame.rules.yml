# Check changes with: promtool test rules gcblame.rules.test.yml
groups:
  - name: gcblame.records
    rules:
      - record: instance:gcblame_gc_cpu:ratio_rate5m
        expr: |
          sum without (phase) (rate(gcblame_gc_cpu_seconds_total[5m]))
            / (rate(gcblame_process_cpu_seconds_total[5m]) > 0)

      # Weighted by CPU time, which an average of the instances' shares would not be.
      - record: service:gcblame_gc_cpu:ratio_rate5m
        expr: |
          sum by (job, service) (rate(gcblame_gc_cpu_seconds_total[5m]))
            / (sum by (job, service) (rate(gcblame_process_cpu_seconds_total[5m])) > 0)

      - record: instance:gcblame_allocated_bytes:rate5m
        expr: 8 * sum without (heap) (rate(gcblame_allocated_words_total[5m]))

      - record: instance:gcblame_promoted_words:ratio_rate5m
        expr: |
          rate(gcblame_promoted_words_total[5m])
            / (sum without (heap) (rate(gcblame_allocated_words_total[5m])) > 0)

      - record: instance:gcblame_gc_pause_seconds:p99_rate5m
        expr: histogram_quantile(0.99, rate(gcblame_gc_pause_seconds_bucket[5m])) >= 0

  - name: gcblame.alerts
    rules:
      # A process that is nearly idle can have any share, at no cost.
      - alert: OCamlGcShareHigh
        expr: |
          instance:gcblame_gc_cpu:ratio_rate5m > 0.4
            and rate(gcblame_process_cpu_seconds_total[5m]) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} spends {{ $value | humanizePercentage }} of its CPU in GC"
          description: Find the lines that cause it in /debug/pprof/gc, or with gcblame top.

      # A percentile would hide one compaction among thousands of minor collections.
      - alert: OCamlGcPauseLong
        expr: |
          increase(gcblame_gc_pause_seconds_count[10m])
            - ignoring (le) increase(gcblame_gc_pause_seconds_bucket{le="0.5"}[10m]) > 0.5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} stood still for over 0.5 s in a GC pause"
          description: Look at gcblame_compactions_total and gcblame_gc_triggers_total.

      # Lows, since the heap swings within each cycle; twice, since one step up is no leak.
      - alert: OCamlHeapGrowing
        expr: |
          min_over_time(gcblame_major_heap_bytes[1h])
              > 1.2 * min_over_time(gcblame_major_heap_bytes[1h] offset 3h)
            and min_over_time(gcblame_major_heap_bytes[1h] offset 3h)
              > 1.2 * min_over_time(gcblame_major_heap_bytes[1h] offset 6h)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The heap of {{ $labels.instance }} has been growing for 6 hours"
          description: See what stays live in /debug/pprof/heap.

      - alert: GcblameNotWatching
        expr: up{job="gcblame"} == 0 or gcblame_processes == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} gives no GC figures"
          description: gcblame serve is down or has no OCaml process. Its standard error says why.

      - alert: GcblameLosingData
        expr: increase(gcblame_gaps_total[30m]) > 0
        labels: {severity: info}
        annotations:
          summary: "Some figures of {{ $labels.instance }} are incomplete"
          description: The standard error of gcblame serve says which.
