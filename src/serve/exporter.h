/* What `gcblame serve` answers: /metrics, and with lines /debug/pprof/. */
#pragma once

#include "base/error.h"
#include "monitor/monitor.h"

struct exporter;

/* Listens at once: see http_open for `address`. `monitor` need not be ready until exporter_work. */
struct exporter *exporter_open(const char *address, struct monitor *monitor, bool has_lines,
                               struct error *err);
void exporter_close(struct exporter *exporter);

const char *exporter_url(const struct exporter *exporter);

/* For one without lines, before the monitor begins another recording. The counters go on. */
void exporter_end_recording(struct exporter *exporter);

/* May keep the interval, and zero the original. */
void exporter_take(struct exporter *exporter, struct interval *interval);

/* Call it when the descriptor is readable, and many times a second. It never blocks, and may lower
 * `*wait_ms`, the time until the next call. */
void exporter_work(struct exporter *exporter, int *wait_ms);
int exporter_descriptor(const struct exporter *exporter);
