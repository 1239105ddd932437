/* What a metric or a row is called, in any format. */
#pragma once

#include "analysis/groups.h"
#include "output/figure.h"

/* "GC time", "words"...: for a heading. */
const char *label_metric(const struct profile *profile, enum metric metric);

/* "71%" of the words; "direct" if nearly all skip the minor heap; "?" with no sample. */
struct figure label_promotion(const struct cost *cost);

/* "via Hashtbl.add, boxed floats", or "". The caller frees it. */
char *label_remark(const struct group *row, enum metric sort);

/* "Would save"; empty if there is no blame. */
struct figure label_saving(const struct analysis *analysis, const struct cost *cost);
