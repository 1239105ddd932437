/* What the parts of the report's page share. */
#pragma once

#include "analysis/callers.h"
#include "output/html/page.h"

/* The finest part of the recording that the page can select: whole intervals, of all processes. */
struct html_slice {
    uint64_t from_ns; /* as in a selection */
    uint64_t to_ns;
    const struct interval **intervals; /* stb_ds array, ordered as in an analysis */
    json_t *data;
};

struct html_report {
    struct html_page page;
    const struct analysis *analysis;
    struct callers callers;
    struct html_slice *slices; /* stb_ds array */
    json_t *place_table;
    struct {
        struct html_place {
            uint64_t name, file, line;
        } key;
        uint32_t value;
    } * places;
    uint32_t *place_of_frame;
};

/* A row of "places", never 0: a line, or without a file a function. */
uint32_t html_place(struct html_report *report, const char *function, const char *file,
                    uint64_t line, bool is_library);
uint32_t html_place_of_stack(struct html_report *report, uint64_t stack);
