/* A source file with figures in its margin. */
#pragma once

#include "analysis/analysis.h"
#include "output/source_files.h"

#include <stdio.h>

struct annotation {
    const char *title; /* printable */
    const struct source_file *source;
    const char *const
        *names;           /* stb_ds array: what the profile calls the file, as its own strings */
    size_t context_lines; /* to show around each line that has figures; SIZE_MAX for all */
    bool is_standard;     /* it is the standard library's file of that name, not the user's */
    bool is_newer;        /* the file was saved after the recording began */
};

void annotate_write(FILE *out, size_t columns, const struct analysis *analysis,
                    const struct annotation *annotation);
