#pragma once

#include "output/html/report_data.h"

/* Adds the tree, and to each slice its costs by stack and its censuses. */
void html_add_costs(struct html_report *report);
