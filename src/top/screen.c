#include "top/screen.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/memory_labels.h"
#include "output/text/view.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <math.h>
#include <string.h>
#include <wchar.h>

enum {
    AXIS_COLUMNS = 6,
    TALLEST_CHART = 8,
    ROWS_FOR_ALL_BUT_CHART = 17,
    COLUMNS_FOR_REMARKS = 100
};

/* A row is cut at the edge, never wrapped, and the last is kept for the keys. */
struct pen {
    int row;
};

static void put_row(int row, attr_t style, const char *text)
{
    move(row, 0);
    attrset(style);
    mbstate_t state = {0};
    for (size_t left = strlen(text), length; left > 0; text += length, left -= length) {
        wchar_t code;
        length = mbrtowc(&code, text, left, &state);
        if (length > left) { /* the terminal's locale is not UTF-8 */
            length = 1;
            code = L'?';
            state = (mbstate_t){0};
        }
        if (getcury(stdscr) != row || getcurx(stdscr) + wcwidth(code) > COLS ||
            addnwstr(&code, 1) == ERR)
            break;
    }
    if (style & A_REVERSE)
        mvchgat(row, 0, -1, style, 0, NULL);
    attrset(A_NORMAL);
}

/* Frees `text`. */
static void put(struct pen *pen, attr_t style, char *text)
{
    if (pen->row < LINES - 1)
        put_row(pen->row, style, text);
    pen->row++;
    free(text);
}

static double covered_s(const struct summary *summary)
{
    return (double)(summary->to_ns - summary->from_ns) / NS_PER_S;
}

static void draw_title(struct pen *pen, const struct snapshot *snapshot)
{
    const struct profile *profile = snapshot->analysis.profile;
    const struct process *process = &snapshot->process;
    const struct summary *summary = &snapshot->analysis.summary;
    char *others = snapshot->processes > 1 ? memory_format(" and %lu more", snapshot->processes - 1)
                                           : memory_format("%s", "");
    put(pen, A_REVERSE,
        memory_format(" %s    pid %lu%s    OCaml %s    the last %s",
                      name_of_file(profile->strings[process->program]), process->pid, others,
                      profile->strings[process->ocaml_version],
                      figure_duration(covered_s(summary) * NS_PER_S).text));
    free(others);
}

static void draw_share(struct pen *pen, const struct summary *summary)
{
    const struct totals *totals = &summary->totals;
    char phases[PHASE_COUNT * 80] = "";
    size_t length = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        double share = totals_phase_share_of_cpu(totals, phase);
        if (share >= 0.0005)
            length += (size_t)snprintf(phases + length, sizeof phases - length, "%s %s %s",
                                       length ? "," : ":", gc_phase_name(phase),
                                       figure_percent(share).text);
    }
    put(pen, A_BOLD,
        totals->cpu_ns ? memory_format("GC takes %s of CPU%s",
                                       figure_percent(totals_share_of_cpu(totals)).text, phases)
                       : memory_format("The program is idle"));
}

static void draw_rates(struct pen *pen, const struct snapshot *snapshot)
{
    const struct summary *summary = &snapshot->analysis.summary;
    const struct totals *totals = &summary->totals;
    double seconds = covered_s(summary);
    double words = totals_words(totals);
    if (!summary->has_words)
        words = summary->has_lines
                    ? (double)totals->traced_minor_words + (double)totals->traced_direct_words
                    : NAN;

    put(pen, A_NORMAL,
        memory_format("CPU %s of a core    allocating %s/s, %s promoted",
                      figure_percent((double)totals->cpu_ns / NS_PER_S / seconds).text,
                      figure_bytes(words * WORD_BYTES / seconds).text,
                      figure_percent(share_of((double)totals->promoted_words, words)).text));
    char *parts = label_memory_parts(&snapshot->memory);
    put(pen, A_NORMAL,
        memory_format("Resident %s: %s", figure_bytes(snapshot->memory.resident_bytes).text,
                      parts));
    free(parts);
    put(pen, A_NORMAL,
        memory_format("%s, %s, %s",
                      figure_plural(totals->minor_collections, "minor collection").text,
                      figure_plural(totals->major_cycles, "major cycle").text,
                      figure_plural(totals->compactions, "compaction").text));
    if (!summary->pauses) {
        put(pen, A_NORMAL, memory_format(totals->stopped_ns ? "In a pause" : "No pauses"));
        return;
    }
    put(pen, A_NORMAL,
        memory_format("Paused for %s of wall time: median %s, p99 %s, longest %s",
                      figure_percent(totals_share_of_wall(totals)).text,
                      figure_duration(summary->pause_p50_ns).text,
                      figure_duration(summary->pause_p99_ns).text,
                      figure_duration(summary->pause_max_ns).text));
}

static double chart_ceiling(const double *shares, int count)
{
    static const double ceilings[] = {0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1};
    size_t at = 0;
    for (int i = 0; i < count; i++)
        while (at + 1 < COUNT_OF(ceilings) && shares[i] > ceilings[at])
            at++;
    return ceilings[at];
}

/* A column for each period, the newest on the right. */
static void draw_chart(struct pen *pen, const struct snapshot *snapshot)
{
    int height = MIN((LINES - ROWS_FOR_ALL_BUT_CHART + 1) / 2, TALLEST_CHART);
    int width = MIN(COLS - AXIS_COLUMNS, SCREEN_CHART_PERIODS);
    if (height < 2 || width < 30)
        return;
    const wchar_t *eighths = strcmp(nl_langinfo(CODESET), "UTF-8") == 0
                                 ? L" \u2581\u2582\u2583\u2584\u2585\u2586\u2587\u2588"
                                 : L" __..oo##";
    double ceiling = chart_ceiling(snapshot->gc_shares, width);
    for (int level = height - 1; level >= 0; level--, pen->row++) {
        if (level == height - 1 || level == 0)
            mvprintw(pen->row, 0, "%3.0f%%", level ? 100 * ceiling : 0);
        mvaddch(pen->row, AXIS_COLUMNS - 1, ACS_VLINE);
        attrset(COLOR_PAIR(1));
        for (int age = 0; age < width; age++) {
            double filled = ceil(8 * (snapshot->gc_shares[age] / ceiling * height - level) - 0.5);
            if (filled > 0 || (level == 0 && snapshot->gc_shares[age] > 0))
                mvaddnwstr(pen->row, AXIS_COLUMNS + width - 1 - age,
                           &eighths[(int)CLAMP(filled, 1, 8)], 1);
        }
        attrset(A_NORMAL);
    }
    struct figure age = figure_duration((double)snapshot->period_ns * width);
    put(pen, A_DIM,
        memory_format("%*s%s ago%*s", AXIS_COLUMNS, "", age.text, width - (int)strlen(age.text) - 4,
                      "GC share of CPU, now"));
}

static void add_row(const struct view *view, struct table *table, const struct group *row,
                    bool by_total)
{
    const struct cost *cost = by_total ? &row->total : &row->self;
    double bytes = cost_value(cost, METRIC_WORDS) * WORD_BYTES;
    double live_bytes = cost->value[METRIC_LIVE_WORDS] * WORD_BYTES;
    table_add(table, view_share(view, cost, METRIC_GC_NS).text);
    table_add(table,
              bytes > 0 ? figure_bytes(bytes / covered_s(&view->analysis->summary)).text : "");
    table_add(table, label_promotion(cost).text);
    table_add(table, live_bytes > 0 ? figure_bytes(live_bytes).text : "");
    table_add(table, row->name);
    view_add_place(table, row->file, row->line);
    char *remark = label_remark(row, view->sort);
    table_add(table, COLS >= COLUMNS_FOR_REMARKS ? remark : "");
    free(remark);
}

/* Returns the text of the table, for the caller to free. */
static char *ranking_text(const struct snapshot *snapshot, const struct choices *choices, int rows)
{
    char *text;
    size_t size;
    struct view view = {.out = open_memstream(&text, &size),
                        .columns = (size_t)COLS,
                        .analysis = &snapshot->analysis,
                        .options = &(struct report_options){.sort = choices->sort},
                        .sort = choices->sort,
                        .top = (size_t)MAX(rows - 1, 0)};
    bool by_total = choices->grouping == GROUP_BY_FUNCTION;
    struct groups groups;
    size_t shown = view_rank(&groups, &view, choices->grouping, by_total);
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "GC time");
    table_add_column(&table, COLUMN_NUMBER, "alloc/s");
    table_add_column(&table, COLUMN_NUMBER, "promoted");
    table_add_column(&table, COLUMN_NUMBER, "live");
    table_add_column(&table, COLUMN_NAME, "function");
    table_add_column(&table, COLUMN_PATH, "line");
    table_add_column(&table, COLUMN_TEXT, "");
    for (size_t i = 0; i < shown; i++)
        add_row(&view, &table, &groups.rows[i], by_total);
    table_finish(&table, view.out, view.columns);
    if (!shown)
        view_print(&view, "No %s in this time.", view_metric_name(&view, choices->sort));
    groups_free(&groups);
    fclose(view.out);
    return text;
}

static void draw_ranking(struct pen *pen, const struct snapshot *snapshot,
                         const struct choices *choices, int last_row)
{
    const struct analysis *analysis = &snapshot->analysis;
    if (!analysis->summary.has_lines) {
        if (snapshot->process.reason)
            put(pen, A_NORMAL,
                memory_format("No lines: %s.",
                              analysis->profile->strings[snapshot->process.reason]));
        return;
    }
    static const char *const subjects[] = {[GROUP_BY_CALLER] = "Your lines",
                                           [GROUP_BY_LINE] = "Innermost lines",
                                           [GROUP_BY_FUNCTION] = "Functions with callees"};
    put(pen, A_BOLD,
        memory_format("%s, by %s (estimated from %s)", subjects[choices->grouping],
                      label_metric(analysis->profile, choices->sort),
                      figure_plural(analysis->summary.totals.samples, "sample").text));
    char *text = ranking_text(snapshot, choices, last_row + 1 - pen->row), *rest;
    attr_t style = A_DIM;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        put(pen, style, memory_format("%s", line));
        style = A_NORMAL;
    }
    free(text);
}

static void draw_snapshot(const struct snapshot *snapshot, const struct choices *choices)
{
    struct pen pen = {0};
    const struct profile *profile = snapshot->analysis.profile;
    draw_title(&pen, snapshot);
    draw_share(&pen, &snapshot->analysis.summary);
    draw_chart(&pen, snapshot);
    draw_rates(&pen, snapshot);
    pen.row++;
    bool has_gap = arrlen(profile->gaps) > 0;
    draw_ranking(&pen, snapshot, choices, LINES - 2 - has_gap);
    if (has_gap) {
        pen.row = MAX(pen.row, LINES - 2);
        put(&pen, A_BOLD,
            memory_format("Missing: %s", profile->strings[arrlast(profile->gaps).text]));
    }
}

void screen_draw(const struct snapshot *snapshot, const struct choices *choices)
{
    erase();
    if (snapshot->analysis.profile)
        draw_snapshot(snapshot, choices);
    else
        put_row(0, A_NORMAL, "Waiting for the first figures...");
    put_row(LINES - 1, A_REVERSE,
            choices->is_paused
                ? " q quit   space resume (PAUSED)   b by   sort: g GC, w words, p promoted, l live"
                : " q quit   space pause   b by   sort: g GC, w words, p promoted, l live");
    refresh();
}
