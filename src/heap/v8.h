/* A graph as a V8 .heapsnapshot, for Chrome's DevTools and memlab. A block has its size and a name
 * for its class, and none of its contents. */
#pragma once

#include "heap/graph.h"
#include "heap/progress.h"

#include <stdio.h>

/* The graph keeps its fields. A failure to write is left in ferror(out). */
void v8_write(FILE *out, const struct heap_graph *graph, const struct progress *progress);
