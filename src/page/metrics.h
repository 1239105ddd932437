#pragma once

#include "analysis/cost.h"

/* What a flame graph can show, named and ordered as `metrics` in web/src/data.ts. */
static const struct page_metric {
    const char *name;
    enum metric metric;
} page_metrics[] = {
    {"gc", METRIC_GC_NS},        {"words", METRIC_WORDS}, {"promoted", METRIC_PROMOTED_WORDS},
    {"live", METRIC_LIVE_WORDS}, {"cpu", METRIC_CPU},     {0},
};
