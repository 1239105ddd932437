/* A source file with figures in its margin. */
#pragma once

#include "analysis/margins.h"
#include "output/source_files.h"

#include <stdio.h>

struct annotation {
    const char *title; /* printable */
    const struct source_file *source;
    struct margin_file file;
    size_t context_lines; /* to show around each line that has figures; SIZE_MAX for all */
};

void annotate_write(FILE *out, size_t columns, const struct analysis *analysis,
                    const struct annotation *annotation);
