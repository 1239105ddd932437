/* What the HTML page asks of the analysis, which it holds as WebAssembly: so the page has no rule
 * of its own for any figure. Each function answers through page/reply.h. */
#pragma once

#include <stdint.h>

#ifdef __wasm__
#define FOR_SCRIPT(name) __attribute__((export_name(name)))
#else
#define FOR_SCRIPT(name)
#endif

/* Room for what pack_write made, which engine_open then reads. */
FOR_SCRIPT("room") uint8_t *engine_room(uint32_t size_bytes);
FOR_SCRIPT("open") void engine_open(const uint8_t *packed);

/* Answers with the overview of that range, within the page's own; 0 leaves an end as it is.
 * The functions below speak of the last range that had something in it. */
FOR_SCRIPT("select") void engine_select(double from_ns, double to_ns);

/* `grouping` is an enum grouping, and `row` a position among its rows. */
FOR_SCRIPT("rows") void engine_rows(int grouping, uint32_t limit);
FOR_SCRIPT("labels") void engine_labels(int grouping, uint32_t row);

/* `file` is a string of the profile. */
FOR_SCRIPT("margins") void engine_margins(uint32_t file, uint32_t line_count);

/* `metric` is a position in page_metrics. */
FOR_SCRIPT("costs") void engine_costs(int metric);
FOR_SCRIPT("holders") void engine_holders(void);
