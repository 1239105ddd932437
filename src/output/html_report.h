/* What the parts of the report's page share. */
#pragma once

#include "analysis/callers.h"
#include "output/html_tree.h"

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

/* Fills in the report's slices, each with its totals, domains and pauses. */
void html_add_timeline(struct html_report *report);
size_t html_slice_of(const struct html_report *report, const struct interval *interval);

/* Adds the tree, and to each slice its costs by stack and its censuses. */
void html_add_costs(struct html_report *report);

void html_add_sites(struct html_report *report);
