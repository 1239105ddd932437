#pragma once

#include "output/html/report_data.h"

/* Adds to each slice its exact words. */
void html_add_sites(struct html_report *report);
