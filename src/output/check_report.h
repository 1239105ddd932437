/* The result of gcblame check, as text, Markdown or JSON. docs/comparing.md describes them. */
#pragma once

#include "analysis/verdict.h"

struct check_report {
    const struct analysis *analysis;
    const struct analysis *baseline; /* or NULL */
    struct verdict *verdicts;        /* stb_ds array */
    bool needs_success;
};

bool check_has_passed(const struct check_report *report);

/* Warnings, and what the profiles lack: see notes.h. */
char **check_notes(const struct check_report *report);
