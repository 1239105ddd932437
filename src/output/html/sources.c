#include "output/html/sources.h"

#include "analysis/margins.h"
#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"
#include "base/text.h"
#include "output/figure.h"

#include <string.h>

/* Of text, before compression. The files that cost most come first. */
enum { MAX_SOURCE_BYTES = 4 << 20 };

struct collector {
    const struct profile *profile;
    const struct source_roots *roots;
    struct groups callers, lines;
    json_t *sources, *notes;
    size_t size_bytes;
    size_t left_out;
};

static const char *warning_for(const struct collector *collector, const struct source_file *source,
                               const char *name)
{
    struct margin_file file = {.line_count = arrlenu(source->lines)};
    arrput(file.names, name);
    struct margins margins;
    margins_compute(&margins, &collector->lines, &collector->callers, &file);
    const char *warning =
        source_file_warning(source, &collector->profile->session, margins.has_lines_past_the_end);
    margins_free(&margins);
    arrfree(file.names);
    return warning;
}

static void add_if_it_fits(struct collector *collector, const struct source_file *source,
                           uint64_t string)
{
    size_t size_bytes = collector->size_bytes;
    arreach (line, source->lines)
        size_bytes += strlen(*line) + 1;
    if (size_bytes > MAX_SOURCE_BYTES) {
        collector->left_out++;
        return;
    }
    collector->size_bytes = size_bytes;
    json_t *lines = json_array();
    arreach (line, source->lines)
        json_array_append_new(lines, json_string_nocheck(*line));
    const char *name = collector->profile->strings[string];
    json_array_append_new(collector->sources,
                          json_pack("{ss sI ss? so}", "file", name, "string", (json_int_t)string,
                                    "warning", warning_for(collector, source, name), "lines",
                                    lines));
}

static void add_file(struct collector *collector, uint64_t string)
{
    char *path = source_roots_find(collector->roots, collector->profile->strings[string]);
    struct source_file source;
    struct error err;
    if (path && source_file_read(&source, path, &err)) {
        add_if_it_fits(collector, &source, string);
        source_file_free(&source);
    } else if (path) {
        char *message = text_printable(err.message);
        json_array_append_new(collector->notes, json_sprintf("Source left out: %s", message));
        free(message);
    }
    free(path);
}

static void add_files(struct collector *collector, const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct {
        char *key;
        uint64_t value; /* string */
    } *wanted = NULL;
    arreach (frame, profile->frames)
        if (frame->file && !frame_is_library(profile, frame, NULL))
            shput(wanted, profile->strings[frame->file], frame->file);

    groups_compute(&collector->callers, analysis, GROUP_BY_CALLER);
    groups_compute(&collector->lines, analysis, GROUP_BY_LINE);
    struct groups *both[] = {&collector->callers, &collector->lines};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        groups_sort(both[i], METRIC_GC_NS, false);
        arreach (row, both[i]->rows) {
            uint64_t string = row->file ? shget(wanted, row->file) : 0;
            if (string && shdel(wanted, row->file))
                add_file(collector, string);
        }
    }
    groups_free(&collector->callers);
    groups_free(&collector->lines);
    shfree(wanted);
}

size_t html_add_sources(json_t *data, const struct analysis *analysis,
                        const struct source_roots *roots)
{
    struct collector collector = {analysis->profile, roots, .sources = json_array(),
                                  .notes = json_array()};
    if (roots->paths)
        add_files(&collector, analysis);
    if (collector.left_out)
        json_array_append_new(collector.notes,
                              json_sprintf("Source left out: %s, as a page holds %d MiB of it.",
                                           figure_plural(collector.left_out, "file").text,
                                           MAX_SOURCE_BYTES >> 20));
    json_object_update_new(data,
                           json_pack("{sb so so}", "hasSourceRoot", roots->paths != NULL, "sources",
                                     collector.sources, "sourceNotes", collector.notes));
    return json_array_size(collector.sources);
}
