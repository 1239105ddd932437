#pragma once

#include "output/html/report_data.h"

/* Fills in the report's slices, each with its totals, domains and pauses. */
void html_add_timeline(struct html_report *report);
size_t html_slice_of(const struct html_report *report, const struct interval *interval);
