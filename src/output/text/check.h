#pragma once

#include "output/check_report.h"

#include <stdio.h>

void check_text_write(FILE *out, const struct check_report *report, bool is_markdown);
