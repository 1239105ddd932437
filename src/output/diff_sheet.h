/* A comparison in words, for the text and for the page. */
#pragma once

#include "output/diff_report.h"
#include "output/figure.h"

/* Its range and what it lacks: an array for notes_free. */
char **diff_side_notes(struct diff_side side);

/* The flags that select, or NULL. The caller frees it. */
char *diff_selection_note(const struct diff_report *report);

struct diff_total {
    const char *name;
    struct figure before, after, change, verdict;
};

/* An stb_ds array. */
struct diff_total *diff_totals(const struct diff_report *report);

struct diff_sheet {
    struct diff diff;
    enum grouping grouping;
    char *heading;
    char **notes; /* stb_ds array: what follows the rows */
};

void diff_sheet_make(struct diff_sheet *out, const struct diff_report *report);
void diff_sheet_free(struct diff_sheet *sheet);

struct diff_cells {
    struct figure change, error, before, after;
    char *remark; /* "new, via List.map"; the caller frees it */
};

struct diff_cells diff_cells_of(const struct diff_report *report, const struct diff_sheet *sheet,
                                const struct diff_row *row);
