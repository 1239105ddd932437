/* The longest pauses, with when they came and what was running. */
#include "output/text/views.h"

#include "analysis/names.h"
#include "analysis/pause_causes.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/wall_clock.h"

#include <string.h>

enum { MAX_NAMED_CALLERS = 8, MAX_STACK_BYTES = 72, WIDE_COLUMNS = 100 };

static const char *main_work(const struct pause *pause)
{
    static const char *const causes[CAUSE_COUNT] = {"stacks", "global roots", "remembered set",
                                                    "ephemerons", "Gc.stat"};
    return pause->cause ? causes[pause->cause - 1] : gc_phase_name(pause_main_phase(pause));
}

static void add_cause_cell(struct table *table, struct pause_causes *causes,
                           const struct long_pause *entry)
{
    const struct profile *profile = causes->analysis->profile;
    uint64_t stack = pause_causes_find(causes, entry);
    const struct frame *frame = profile_top_frame(profile, stack);
    if (stack && frame->file)
        table_add_format(table, "%s:%lu", profile->strings[frame->function], frame->line);
    else
        table_add(table, stack ? profile->strings[frame->function] : "");
}

/* "Index.add < Indexer.main": the user's functions, innermost first, each named once. */
static void add_stack_cell(struct table *table, const struct callers *callers, uint64_t stack)
{
    const struct profile *profile = callers->profile;
    bool folds = !callers->is_library[profile->stacks[stack].frame];
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    uint64_t named[MAX_NAMED_CALLERS];
    for (size_t count = 0; stack; stack = profile->stacks[stack].caller) {
        const struct frame *frame = profile_top_frame(profile, stack);
        bool is_left_out =
            folds && frame->kind != FRAME_CUT && callers->is_library[profile->stacks[stack].frame];
        for (size_t i = 0; i < count; i++)
            is_left_out |= named[i] == frame->function;
        if (is_left_out)
            continue;
        const char *name = name_without_stdlib(profile->strings[frame->function]);
        if (count == MAX_NAMED_CALLERS ||
            (count && (size_t)ftell(out) + strlen(name) > MAX_STACK_BYTES)) {
            fputs(" < ...", out);
            break;
        }
        fprintf(out, "%s%s", count ? " < " : "", name);
        named[count++] = frame->function;
    }
    fclose(out);
    table_add(table, text);
    free(text);
}

void view_pauses(const struct view *view)
{
    const struct analysis *analysis = view->analysis;
    const struct profile *profile = analysis->profile;
    struct long_pause *pauses = pauses_longest(analysis, view->top);
    if (!pauses) {
        view_heading(view, "No pauses here.");
        return;
    }
    struct figure day = wall_clock_day(profile, analysis->summary.from_ns);
    view_heading(view, "The longest pauses, with their causes and the stack that was running%s%s%s",
                 *day.text ? " (from " : "", day.text, *day.text ? ")" : "");
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "pause");
    table_add_column(&table, COLUMN_NUMBER, "at");
    table_add_column(&table, COLUMN_NUMBER, "clock");
    bool has_room_for_offset = !view->columns || view->columns >= WIDE_COLUMNS || !*day.text;
    table_add_column(&table, COLUMN_NUMBER, "pid");
    table_add_column(&table, COLUMN_NUMBER, "domain");
    table_add_column(&table, COLUMN_LABEL, "mostly");
    table_add_column(&table, COLUMN_LABEL, "reason");
    table_add_column(&table, COLUMN_NAME, "cause");
    table_add_column(&table, COLUMN_PATH, "running");
    table_add_column(&table, COLUMN_REMARK, "");

    struct pause_causes causes;
    pause_causes_init(&causes, analysis);
    arreach (entry, pauses) {
        const struct pause *pause = entry->pause;
        uint64_t stack = callers_find(&causes.callers, pause->stack).stack;
        const struct frame *frame = profile_top_frame(profile, stack);
        table_add(&table, figure_duration((double)pause->wall_ns).text);
        table_add_format(&table, has_room_for_offset ? "%.3f s" : "",
                         (double)pause->start_ns / NS_PER_S);
        table_add(&table, wall_clock_time(profile, pause->start_ns).text);
        table_add_format(&table, analysis->summary.totals.processes > 1 ? "%lu" : "",
                         profile->processes[entry->process].pid);
        table_add_format(&table, arrlen(analysis->summary.domains) > 1 ? "%lu" : "", pause->domain);
        table_add(&table, main_work(pause));
        table_add(&table, gc_reason_name(pause->reason));
        add_cause_cell(&table, &causes, entry);
        view_add_place(&table, profile->strings[frame->file], frame->line);
        add_stack_cell(&table, &causes.callers, stack);
    }
    table_finish(&table, view->out, view->columns);
    pause_causes_free(&causes);
    arrfree(pauses);
}
