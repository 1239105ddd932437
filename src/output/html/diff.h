#pragma once

#include "output/diff_report.h"

#include <stdio.h>

/* A page with every metric that both sides have; of `report` it reads only the sides. */
void html_write_diff(FILE *out, const struct diff_report *report);
