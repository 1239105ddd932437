#pragma once

#include "output/diff_report.h"

#include <stdio.h>

void diff_json_write(FILE *out, const struct diff_report *report);
