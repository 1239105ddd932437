#pragma once

#include "output/check_report.h"

#include <stdio.h>

void check_json_write(FILE *out, const struct check_report *report);
