#pragma once

#include "output/diff_report.h"

#include <stdio.h>

void diff_text_write(FILE *out, size_t columns, const struct diff_report *report);
