/* The layout of reports, and every view of random profiles that are valid but make no sense. */
#include "base/containers.h"
#include "base/macros.h"
#include "output/export/callgrind.h"
#include "output/export/folded.h"
#include "output/export/metrics.h"
#include "output/export/pprof.h"
#include "output/export/trace.h"
#include "output/figure.h"
#include "output/json/diff.h"
#include "output/json/report.h"
#include "output/text/diff.h"
#include "output/text/report.h"
#include "output/text/table.h"
#include "profile/validate.h"

#include <jansson.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void figures_round_without_misleading(void **state)
{
    (void)state;
    assert_string_equal(figure_count(-1234567).text, "-1,234,567");
    assert_string_equal(figure_count(999).text, "999");
    assert_string_equal(figure_rounded(999600).text, "1.0M");
    assert_string_equal(figure_bytes(410e6).text, "410 MB");
    assert_string_equal(figure_duration(4.14e9).text, "4.1 s");
    assert_string_equal(figure_duration(7200e9).text, "7200 s");
    assert_string_equal(figure_percent(0.99999).text, "99.9%");
    assert_string_equal(figure_percent(1e-9).text, "<0.1%");
    assert_string_equal(figure_percent(0).text, "0%");
    assert_string_equal(figure_percent(NAN).text, "-");
    assert_string_equal(figure_count(NAN).text, "-");
}

static void assert_table(size_t columns, const char *expected)
{
    static const char *const cells[][5] = {
        {"1,000", "", "Some.Long.Module.name", "src/a.ml:1", "via A.long_name"},
        {"7", "", "日本語", "b.ml:22", "ok"},
    };
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "n");
    table_add_column(&table, COLUMN_NUMBER, "unused");
    table_add_column(&table, COLUMN_NAME, "name");
    table_add_column(&table, COLUMN_PATH, "line");
    table_add_column(&table, COLUMN_REMARK, "");
    for (size_t row = 0; row < COUNT_OF(cells); row++)
        for (size_t column = 0; column < COUNT_OF(cells[row]); column++)
            table_add(&table, cells[row][column]);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    table_finish(&table, out, columns);
    fclose(out);
    assert_string_equal(text, expected);
    free(text);
}

static void narrow_tables_drop_directories_move_remarks_then_cut_names(void **state)
{
    (void)state;
    assert_table(0, "    n  name                   line\n"
                    "1,000  Some.Long.Module.name  src/a.ml:1  via A.long_name\n"
                    "    7  日本語                 b.ml:22     ok\n");
    assert_table(44, "    n  name                   line\n"
                     "1,000  Some.Long.Module.name  a.ml:1\n"
                     "         via A.long_name\n"
                     "    7  日本語                 b.ml:22  ok\n");
    assert_table(30, "    n  name            line\n"
                     "1,000  Some..ule.name  a.ml:1\n"
                     "         via A.long_name\n"
                     "    7  日本語          b.ml:22\n"
                     "         ok\n");
}

static uint64_t below(unsigned *random, uint64_t limit)
{
    return (uint64_t)rand_r(random) % MAX(limit, 1);
}

/* Every field becomes 0, small, large or absurd. */
static void scramble(unsigned *random, void *row, size_t size_bytes)
{
    for (uint64_t *field = row; field < (uint64_t *)row + size_bytes / sizeof *field; field++) {
        const uint64_t choices[] = {0, 1, below(random, 100), below(random, 1 << 30),
                                    UINT64_MAX >> below(random, 4)};
        *field = choices[below(random, COUNT_OF(choices))];
    }
}

/* Runs the statement that follows for each of a few new, scrambled rows. */
#define ADD_ROWS(rows)                                                                             \
    for (uint64_t left = below(random, 6); left > 0; left--)                                       \
        scramble(random, arraddnptr(rows, 1), sizeof *(rows));                                     \
    arreach (row, rows)

static void add_random_interval(struct profile *profile, unsigned *random)
{
    size_t stacks = arrlenu(profile->stacks);
    struct interval interval = {0};
    scramble(random, &interval.usage, sizeof interval.usage);
    interval.usage.process = below(random, arrlenu(profile->processes));
    interval.usage.end_ns = MAX(interval.usage.start_ns, interval.usage.end_ns);
    ADD_ROWS(interval.domains) row->domain %= 12;
    ADD_ROWS(interval.pause_buckets) row->floor_ns /= 2;
    ADD_ROWS(interval.events) row->event = below(random, arrlenu(profile->strings));
    ADD_ROWS(interval.live) row->stack = 1 + below(random, stacks - 1);
    ADD_ROWS(interval.dropped_fibers) row->stack = 1 + below(random, stacks - 1);
    ADD_ROWS(interval.cpu_samples) row->stack = 1 + below(random, stacks - 1);
    ADD_ROWS(interval.sites)
    {
        row->site = 1 + below(random, stacks - 1);
        row->domain %= 12;
    }
    ADD_ROWS(interval.samples)
    {
        row->stack = 1 + below(random, stacks - 1);
        row->site = 1 + below(random, stacks - 1);
        row->kind %= SAMPLE_KIND_COUNT;
        row->fate %= FATE_COUNT;
        row->shape %= SHAPE_COUNT;
        row->unit = MIN(row->unit, row->weight);
    }
    ADD_ROWS(interval.pauses)
    {
        row->stack = below(random, stacks);
        row->reason %= REASON_COUNT;
        row->cause %= CAUSE_COUNT + 1;
        row->domain %= 12;
    }
    ADD_ROWS(interval.causes) row->cause %= CAUSE_COUNT;
    ADD_ROWS(interval.clues)
    {
        row->stack = 1 + below(random, stacks - 1);
        row->kind %= CLUE_KIND_COUNT;
    }
    ADD_ROWS(interval.triggers)
    {
        row->stack = below(random, stacks);
        row->reason %= REASON_COUNT;
    }
    assert_true(interval_is_valid(profile, &interval));
    arrput(profile->intervals, interval);
}

static void add_random_snapshot(struct profile *profile, unsigned *random)
{
    size_t strings = arrlenu(profile->strings);
    struct interval interval = {.usage.process = below(random, arrlenu(profile->processes))};
    interval.usage.start_ns = interval.usage.end_ns = below(random, 1000);
    scramble(random, arraddnptr(interval.snapshots, 1), sizeof *interval.snapshots);
    interval.snapshots->moment %= MOMENT_COUNT;
    ADD_ROWS(interval.holders)
    {
        row->root_count = 1 + below(random, HOLDER_NAMED_ROOTS);
        for (int i = 0; i < HOLDER_NAMED_ROOTS; i++) {
            uint64_t kind = below(random, HOLDER_KIND_COUNT);
            row->roots[i] = (struct root_name){kind == HOLDER_SHARED ? HOLDER_GLOBAL : kind,
                                               below(random, strings), below(random, strings),
                                               below(random, strings), row->roots[i].line};
        }
    }
    if (arrlenu(interval.holders) && strings) {
        ADD_ROWS(interval.held)
        {
            row->parent = below(random, (uint64_t)(row - interval.held) + 1);
            row->holder = row->parent ? interval.held[row->parent - 1].holder
                                      : below(random, arrlenu(interval.holders));
            row->kind %= HELD_KIND_COUNT;
            row->function %= strings;
            row->file %= strings;
        }
    }
    assert_true(interval_is_valid(profile, &interval));
    arrput(profile->intervals, interval);
}

static void make_random_profile(struct profile *profile, unsigned *random)
{
    static const char *const names[] = {
        "A.f",
        "A.(>>=)",
        "Stdlib.List.map",
        "   ",
        "%s%n",
        "\x1b[2J\xff\"",
        "日本語の.とても長い名前の関数です.とても長い名前の関数です",
        "."};
    profile_init(profile);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        profile_intern_string(profile, names[i]);
    size_t strings = arrlenu(profile->strings);
    scramble(random, &profile->session, sizeof profile->session);
    profile->session.command %= strings;
    profile->session.cpu_event = below(random, 2);
    for (int i = 0; i < 12; i++) {
        struct frame frame = {1 + below(random, strings - 1), below(random, strings),
                              below(random, 3),
                              .kind = below(random, 2) * below(random, FRAME_KIND_COUNT),
                              .origin = (uint64_t)i % ORIGIN_COUNT};
        profile_intern_stack(profile, profile_intern_frame(profile, frame),
                             below(random, arrlenu(profile->stacks)));
    }
    ADD_ROWS(profile->processes)
    {
        row->program %= strings;
        row->command %= strings;
        row->ocaml_version %= strings;
        row->reason %= strings;
        row->status = below(random, 2) ? PROCESS_LINES : below(random, PROCESS_STATUS_COUNT);
        row->end %= END_COUNT;
        row->end_ns = MAX(row->start_ns, row->end_ns);
        assert_true(process_is_valid(profile, row));
    }
    for (uint64_t left = profile->processes ? below(random, 12) : 0; left > 0; left--)
        add_random_interval(profile, random);
    for (uint64_t left = profile->processes ? below(random, 4) : 0; left > 0; left--)
        add_random_snapshot(profile, random);
}

/* NULL if it was refused, with a reason. */
static char *report_of(const struct profile *profile, const struct report_options *options,
                       size_t columns)
{
    char *text;
    size_t size;
    struct error err = {0};
    FILE *out = open_memstream(&text, &size);
    struct analysis analysis;
    bool ok = analysis_run(&analysis, profile, &options->selection, &err);
    if (ok && options->format == REPORT_JSON)
        report_json_write(out, &analysis, options);
    else if (ok)
        ok = report_text_write(out, columns, &analysis, options, &err);
    analysis_free(&analysis);
    fclose(out);
    if (ok)
        return text;
    assert_true(*err.message && !*text);
    free(text);
    return NULL;
}

static void assert_shares_are_shares(json_t *rows)
{
    assert_true(json_is_array(rows));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        double share = json_number_value(json_object_get(row, "share_of_gc"));
        assert_true(share >= 0 && share <= 1);
        assert_true(json_number_value(json_object_get(row, "promoted_words")) <=
                    json_number_value(json_object_get(row, "minor_words")));
    }
}

static void any_valid_profile_gives_clean_text_and_json(void **state)
{
    (void)state;
    int printed[VIEW_COUNT] = {0};
    for (unsigned seed = 0; seed < 400; seed++) {
        unsigned random = seed;
        struct profile profile;
        make_random_profile(&profile, &random);
        struct report_options options = {.selection.focus = seed % 4 ? NULL : "A",
                                         .selection.from_ns = seed % 5 ? 0 : 50,
                                         .has_sort = seed % 3 == 0,
                                         .is_inverted = seed % 7 < 2,
                                         .sort = below(&random, METRIC_COUNT),
                                         .top = (uint64_t[]){0, 1, UINT32_MAX}[below(&random, 3)]};
        for (options.view = 0; options.view < VIEW_COUNT; options.view++) {
            options.format = below(&random, 4) ? REPORT_TEXT : REPORT_EDITOR;
            char *text = report_of(&profile, &options, below(&random, 100));
            printed[options.view] += text != NULL;
            assert_true(!text ||
                        !(strchr(text, '\x1b') || strstr(text, "nan") || strstr(text, "inf")));
            free(text);
        }
        options.view = VIEW_CALLER;
        options.format = REPORT_JSON;
        char *text = report_of(&profile, &options, 0);
        if (text) {
            json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
            assert_shares_are_shares(json_object_get(root, "lines"));
            assert_shares_are_shares(json_object_get(root, "callers"));
            json_decref(root);
        }
        free(text);
        profile_free(&profile);
    }
    for (int view = 0; view < VIEW_COUNT; view++)
        assert_true(printed[view] > 50);
}

enum export { PPROF, CALLGRIND, FOLDED, DIFF_TEXT, DIFF_JSON, TRACE, EXPORT_COUNT };

static char *export_of(enum export kind, const struct analysis sides[2], enum grouping grouping)
{
    struct diff_report diff = {{"a", &sides[0]}, {"b", &sides[1]}, METRIC_WORDS, true, grouping, 9};
    enum metric metrics[METRIC_COUNT];
    size_t count = export_metrics_measured(metrics, sides);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (kind == PPROF)
        pprof_write(out, sides, &(struct pprof_options){.has_command = true});
    else if (kind == CALLGRIND)
        callgrind_write(out, sides, metrics, count);
    else if (kind == FOLDED)
        folded_write(out, sides, metrics[0]);
    else if (kind == DIFF_TEXT)
        diff_text_write(out, 80, &diff);
    else if (kind == DIFF_JSON)
        diff_json_write(out, &diff);
    else
        trace_write(out, sides);
    fclose(out);
    return text;
}

static void any_valid_profiles_give_clean_exports_and_comparisons(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 200; seed++) {
        unsigned random = seed;
        struct profile profiles[2];
        struct analysis sides[2];
        for (int i = 0; i < 2; i++) {
            make_random_profile(&profiles[i], &random);
            assert_true(
                analysis_run(&sides[i], &profiles[i], &(struct selection){0}, &(struct error){0}));
        }
        for (enum export kind = 0; kind < EXPORT_COUNT; kind++) {
            char *text = export_of(kind, sides, seed % (GROUP_BY_MODULE + 1));
            json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
            assert_true(kind == PPROF || !(strchr(text, '\x1b') || strstr(text, "nan")));
            assert_int_equal(root != NULL, kind == DIFF_JSON || kind == TRACE);
            json_decref(root);
            free(text);
        }
        for (int i = 0; i < 2; i++) {
            analysis_free(&sides[i]);
            profile_free(&profiles[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_round_without_misleading),
        cmocka_unit_test(narrow_tables_drop_directories_move_remarks_then_cut_names),
        cmocka_unit_test(any_valid_profile_gives_clean_text_and_json),
        cmocka_unit_test(any_valid_profiles_give_clean_exports_and_comparisons),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
