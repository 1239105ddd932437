/* The analysis of made-up recordings, whose true answers are known by arithmetic. */
#include "analysis/call_tree.h"
#include "analysis/diff.h"
#include "analysis/hints.h"
#include "analysis/ledger.h"
#include "analysis/live.h"
#include "analysis/names.h"
#include "analysis/pauses.h"
#include "analysis/triggers.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum { MILLION = 1000000, CELL_WORDS = 3 };

#define assert_near(value, truth, tolerance) assert_true(fabs((value) - (truth)) <= (tolerance))

struct fixture {
    struct profile profile;
    struct analysis analysis;
    struct groups groups;
    unsigned random;
};

static void start(struct fixture *f)
{
    profile_init(&f->profile);
    f->profile.session.has_lines = 1;
    arrput(f->profile.processes, (struct process){.status = PROCESS_LINES});
}

static void stop(struct fixture *f)
{
    groups_free(&f->groups);
    analysis_free(&f->analysis);
    profile_free(&f->profile);
}

static int set_up(void **state)
{
    *state = memory_zeroed(1, sizeof(struct fixture));
    start(*state);
    return 0;
}

static int tear_down(void **state)
{
    stop(*state);
    free(*state);
    return 0;
}

static uint64_t call(struct fixture *f, uint64_t caller, const char *function)
{
    struct frame frame = {.function = profile_intern_string(&f->profile, function),
                          .file = profile_intern_string(&f->profile, "a.ml"),
                          .line = 1};
    return profile_intern_stack(&f->profile, profile_intern_frame(&f->profile, frame), caller);
}

/* From names with spaces between, outermost first. */
static uint64_t stack_of(struct fixture *f, const char *path)
{
    char *copy = memory_format("%s", path);
    uint64_t stack = 0;
    for (char *rest = copy, *name; (name = strsep(&rest, " "));)
        stack = call(f, stack, name);
    free(copy);
    return stack;
}

/* The next second, on one domain. */
static struct interval *add_interval(struct fixture *f)
{
    uint64_t start_ns = arrlenu(f->profile.intervals) * NS_PER_S;
    struct interval interval = {
        .usage = {.start_ns = start_ns, .end_ns = start_ns + NS_PER_S, .cpu_ns = NS_PER_S}};
    arrput(interval.domains, (struct domain_usage){0});
    arrput(f->profile.intervals, interval);
    return &arrlast(f->profile.intervals);
}

static double uniform(struct fixture *f)
{
    return (rand_r(&f->random) + 1.0) / (RAND_MAX + 2.0);
}

/* Allocates cells in the last interval, and samples one in `gap` at random. */
static void allocate(struct fixture *f, const char *path, uint64_t cells, double survival,
                     uint64_t gap)
{
    const char *leaf = strrchr(path, ' ');
    uint64_t site = stack_of(f, leaf ? leaf + 1 : path);
    uint64_t stack = stack_of(f, path);
    struct interval *interval = &arrlast(f->profile.intervals);
    arrput(interval->sites, ((struct site_words){.site = site, .minor_words = cells * CELL_WORDS}));
    interval->domains[0].minor_words += cells * CELL_WORDS;
    interval->domains[0].promoted_words += (uint64_t)((double)cells * survival) * CELL_WORDS;
    for (double at = 0;
         (at += 1 + floor(log(uniform(f)) / log1p(-1.0 / (double)gap))) <= (double)cells;) {
        enum sample_fate fate = uniform(f) < survival ? FATE_MAJOR : FATE_DIED_YOUNG;
        arrput(interval->samples, ((struct sample){stack, site, SAMPLE_MINOR, fate, SHAPE_OTHER,
                                                   gap * CELL_WORDS, CELL_WORDS, CELL_WORDS}));
    }
}

static void collect(struct fixture *f, const char *path, enum gc_reason reason, enum gc_phase phase,
                    uint64_t ms)
{
    struct trigger trigger = {.stack = stack_of(f, path), .reason = reason, .pauses = 1};
    trigger.minor_collections = phase == PHASE_MINOR;
    trigger.phase_cpu_ns[phase] = ms * NS_PER_MS;
    struct interval *interval = &arrlast(f->profile.intervals);
    arrput(interval->triggers, trigger);
    interval->domains[0].phase_cpu_ns[phase] += ms * NS_PER_MS;
    interval->usage.minor_collections += trigger.minor_collections;
}

static void analyse(struct fixture *f, enum grouping grouping, struct selection selection)
{
    struct error err;
    groups_free(&f->groups);
    analysis_free(&f->analysis);
    assert_true(analysis_run(&f->analysis, &f->profile, &selection, &err));
    groups_compute(&f->groups, &f->analysis, grouping);
}

static const struct group *row(const struct fixture *f, const char *name)
{
    const struct group *found = groups_find(&f->groups, name);
    assert_non_null(found);
    return found;
}

static double blame_of(const struct fixture *f, const char *name)
{
    return analysis_share(&f->analysis, &row(f, name)->self, METRIC_GC_NS);
}

static void shares_leave_out_the_agent_and_are_not_made_from_nothing(void **state)
{
    struct fixture *f = *state;
    struct interval *interval = add_interval(f);
    interval->domains[0].agent_cpu_ns = 200 * NS_PER_MS;
    interval->domains[0].stopped_ns = 100 * NS_PER_MS;
    arrput(interval->domains, ((struct domain_usage){.domain = 1, .stopped_ns = NS_PER_S}));
    collect(f, "A.f", REASON_HEAP_FULL, PHASE_MINOR, 400);
    analyse(f, GROUP_BY_LINE, (struct selection){0});
    assert_near(totals_share_of_cpu(&f->analysis.summary.totals), 0.5, 1e-6);
    assert_near(totals_share_of_wall(&f->analysis.summary.totals), 0.1, 1e-6);
    assert_true(isnan(f->analysis.summary.pause_p50_ns) && isnan(f->analysis.summary.pause_max_ns));
    assert_true(isnan(totals_share_of_cpu(&(struct totals){0})));
    assert_near(totals_share_of_cpu(&(struct totals){.cpu_ns = 1, .gc_cpu_ns = 2}), 1, 0);
}

static void percentiles_and_longest_pauses_span_intervals(void **state)
{
    struct fixture *f = *state;
    for (uint64_t ns = 1; ns <= 200; ns++) {
        struct interval *interval = ns % 50 == 1 ? add_interval(f) : &arrlast(f->profile.intervals);
        uint64_t shuffled_ns = ns * 77 % 200 + 1;
        arrput(interval->pause_buckets, ((struct pause_bucket){shuffled_ns, 1}));
        arrput(interval->pauses, (struct pause){.wall_ns = shuffled_ns});
        arrput(interval->pauses, ((struct pause){.wall_ns = 999, .is_follower = 1}));
    }
    analyse(f, GROUP_BY_LINE, (struct selection){0});
    assert_near(f->analysis.summary.pause_p50_ns, 100, 0);
    assert_near(f->analysis.summary.pause_p99_ns, 198, 0);
    assert_near(f->analysis.summary.pause_max_ns, 200, 0);
    struct long_pause *longest = pauses_longest(&f->analysis, 3);
    assert_int_equal(arrlen(longest), 3);
    for (int i = 0; i < 3; i++)
        assert_int_equal(longest[i].pause->wall_ns, 200 - i);
    arrfree(longest);
}

/* Most words come from a hundred sites that get half a sample each. */
static void estimates_are_unbiased_bounded_and_as_close_as_they_claim(void **state)
{
    enum { SEEDS = 200, SMALL_SITES = 100 };
    struct fixture *f = *state;
    double mean_words = 0;
    int promoted_misses = 0, word_misses = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        stop(f);
        start(f);
        add_interval(f);
        allocate(f, "Main.big Big.make", 100000, 0.1, 1000);
        allocate(f, "Main.big Kept.make", 20000, 1, 1000);
        for (int i = 0; i < SMALL_SITES; i++) {
            char path[64];
            snprintf(path, sizeof path, "Main.%s Small.f%d", i % 4 ? "three" : "one", i);
            allocate(f, path, 500, i % 2, 1000);
        }
        analyse(f, GROUP_BY_FUNCTION, (struct selection){0});

        double promoted = 0;
        arreach (group, f->groups.rows) {
            const double *self = group->self.value;
            promoted += self[METRIC_PROMOTED_WORDS];
            assert_true(self[METRIC_PROMOTED_WORDS] <= self[METRIC_MINOR_WORDS]);
            if (name_is_within(group->name, "Small"))
                assert_true(self[METRIC_MINOR_WORDS] == 1500 &&
                            cost_variance(&group->self, METRIC_WORDS) == 0);
        }
        assert_near(promoted, (10000 + 20000 + 50 * 500) * CELL_WORDS, SMALL_SITES);
        assert_near(cost_value(&f->analysis.whole, METRIC_WORDS), 170000 * CELL_WORDS, 0.1);

        const struct cost *big = &row(f, "Big.make")->self;
        const struct cost *three = &row(f, "Main.three")->total;
        promoted_misses += fabs(big->value[METRIC_PROMOTED_WORDS] - 30000) >
                           2 * cost_standard_error(big, METRIC_PROMOTED_WORDS);
        word_misses += fabs(cost_value(three, METRIC_WORDS) - 75 * 1500) >
                       2 * cost_standard_error(three, METRIC_WORDS);
        mean_words += cost_value(three, METRIC_WORDS) / SEEDS;
    }
    assert_near(mean_words / (75 * 1500), 1, 0.02);
    assert_in_range(promoted_misses, 0, SEEDS / 12);
    assert_in_range(word_misses, 0, SEEDS / 12);
}

static void major_time_follows_survival_and_not_the_trigger(void **state)
{
    struct fixture *f = *state;
    add_interval(f);
    allocate(f, "A.churn", 9 * MILLION, 0, 1000);
    allocate(f, "A.keep Stdlib.List.map Stdlib.List.cons", 750000, 1, 1000);
    allocate(f, "A.hold", 250000, 1, 1000);
    collect(f, "A.churn", REASON_HEAP_FULL, PHASE_MARK, 400);
    collect(f, "A.flush Stdlib.Gc.compact", REASON_EXPLICIT, PHASE_COMPACT, 300);
    collect(f, "A.churn", REASON_HEAP_FULL, PHASE_SYNC, 100);
    analyse(f, GROUP_BY_CALLER, (struct selection){0});
    assert_near(blame_of(f, "A.keep"), 0.375, 0.005);
    assert_near(blame_of(f, "A.hold"), 0.125, 0.005);
    assert_near(blame_of(f, "A.flush"), 0.375, 1e-6);
    assert_near(blame_of(f, "A.churn"), 0, 1e-6);
    assert_near(f->analysis.unblamed_gc_ns / NS_PER_MS, 100, 1e-3);
    assert_string_equal(row(f, "A.keep")->via, "Stdlib.List.map");
    assert_null(row(f, "A.hold")->via);

    struct trigger_reasons reasons;
    triggers_by_function(&reasons, &f->analysis);
    struct cost flush = triggers_under(&reasons, "A.flush", REASON_EXPLICIT);
    assert_near(flush.value[METRIC_TRIGGERED_GC_NS] / NS_PER_MS, 300, 0);
    assert_near(triggers_under(&reasons, "A.flush", REASON_HEAP_FULL).value[METRIC_TRIGGERED_GC_NS],
                0, 0);
    triggers_free(&reasons);

    struct hint hints[MAX_HINTS];
    assert_int_equal(hints_find(hints, &f->analysis.summary), 2);
    assert_true(hints[0].kind == HINT_EXPLICIT && hints[1].kind == HINT_MARKING);
    assert_near(hints[0].share, 0.375, 1e-6);
}

/* Ten forced cycles over 3M live words. With o=150, the 3M promoted would have paced one. */
static void words_pay_for_the_cycles_that_they_would_have_paced(void **state)
{
    struct fixture *f = *state;
    f->profile.processes[0].parameters.space_overhead = 150;
    struct interval *interval = add_interval(f);
    interval->usage.major_cycles = 10;
    interval->usage.census_ns = 1;
    arrput(interval->live, ((struct live_words){.stack = stack_of(f, "A.keep"), 3 * MILLION}));
    allocate(f, "A.keep", MILLION, 1, 1000);
    collect(f, "A.tidy", REASON_EXPLICIT, PHASE_MARK, 500);
    analyse(f, GROUP_BY_LINE, (struct selection){0});
    assert_near(blame_of(f, "A.keep"), 0.1, 1e-6);
    assert_near(blame_of(f, "A.tidy"), 0.9, 1e-6);
}

/* Roots take 30 ms in all, and 3 million words are copied. A.churn has 98% of the words. */
static double blame_of_churn(struct fixture *f, uint64_t copy_ns_per_word)
{
    enum { ROOTS_NS = 100000, COLLECTIONS = 300 };
    struct interval *interval = add_interval(f);
    allocate(f, "A.churn", 49 * MILLION, 0, 10000);
    allocate(f, "A.keep", MILLION, 1, 1000);
    for (int i = 0; i < COLLECTIONS; i++) {
        struct pause pause = {.promoted_words = i % 10 ? 0 : 100000};
        pause.phase_cpu_ns[PHASE_MINOR] = ROOTS_NS + copy_ns_per_word * pause.promoted_words;
        arrput(interval->pauses, pause);
        interval->domains[0].phase_cpu_ns[PHASE_MINOR] += pause.phase_cpu_ns[PHASE_MINOR];
    }
    interval->usage.minor_collections = COLLECTIONS;
    analyse(f, GROUP_BY_LINE, (struct selection){0});
    return blame_of(f, "A.churn");
}

static void regression_splits_roots_from_copying(void **state)
{
    assert_near(blame_of_churn(*state, 5), 0.98 * 30 / (30 + 3 * 5), 0.01);
}

static void slow_copying_is_not_taken_for_roots(void **state)
{
    assert_near(blame_of_churn(*state, 100), 0.98 * 30 / (30 + 3 * 100), 0.01);
}

static void major_work_that_lags_is_blamed_on_the_earlier_promotion(void **state)
{
    struct fixture *f = *state;
    add_interval(f);
    allocate(f, "A.build", MILLION, 1, 1000);
    add_interval(f)->usage.major_cycles = 1;
    allocate(f, "A.bystander", 1000, 1, 100);
    collect(f, "A.bystander", REASON_HEAP_FULL, PHASE_MARK, 500);
    analyse(f, GROUP_BY_LINE, (struct selection){0});
    assert_near(blame_of(f, "A.build"), 0.999, 0.001);
}

static void each_stage_of_a_run_pays_its_own_price(void **state)
{
    struct fixture *f = *state;
    for (int stage = 0; stage < 2; stage++) {
        add_interval(f)->usage.major_cycles = 5;
        allocate(f, stage ? "A.late" : "A.early", MILLION, 1, 1000);
        collect(f, "A.main", REASON_HEAP_FULL, PHASE_MARK, stage ? 900 : 100);
    }
    analyse(f, GROUP_BY_LINE, (struct selection){0});
    assert_near(blame_of(f, "A.late"), 0.9, 1e-6);

    analyse(f, GROUP_BY_LINE, (struct selection){.to_ns = NS_PER_S});
    assert_near(blame_of(f, "A.early"), 1, 1e-6);
    assert_null(groups_find(&f->groups, "A.late"));
    assert_false(f->analysis.summary.is_whole);
}

static void focus_and_library_patterns_select_by_whole_names(void **state)
{
    struct fixture *f = *state;
    add_interval(f);
    allocate(f, "Main.run Parser.parse Vendor.Map.add", 3000, 0, 1);
    allocate(f, "Main.run Parser_util.parse Vendor.Map.add", 1000, 0, 1);
    struct selection selection = {.focus = "Parser"};
    arrput(selection.libraries, "Vendor");
    analyse(f, GROUP_BY_CALLER, selection);
    assert_int_equal(arrlen(f->groups.rows), 1);
    assert_near(analysis_share(&f->analysis, &row(f, "Parser.parse")->self, METRIC_WORDS), 0.75,
                1e-6);

    struct call_node *nodes = call_tree_compute(&f->analysis, METRIC_WORDS, 0);
    assert_int_equal(arrlen(nodes), 2);
    assert_near(cost_value(&nodes[1].self, METRIC_WORDS), 9000, 1e-3);
    arrfree(nodes);

    analyse(f, GROUP_BY_MODULE, (struct selection){0});
    assert_near(cost_value(&row(f, "Vendor.Map")->self, METRIC_WORDS), 12000, 0);
    arrfree(selection.libraries);

    struct analysis unmatched;
    struct error err;
    assert_false(analysis_run(&unmatched, &f->profile, &(struct selection){.focus = "Pars"}, &err));
    assert_non_null(strstr(err.message, "did you mean Parser.parse?"));
}

static void recursion_a_million_deep_counts_once(void **state)
{
    struct fixture *f = *state;
    struct interval *interval = add_interval(f);
    uint64_t frames[2];
    for (int i = 0; i < 2; i++) {
        uint64_t alone = stack_of(f, i ? "Stdlib.odd" : "Stdlib.even");
        frames[i] = f->profile.stacks[alone].frame;
    }
    uint64_t stack = stack_of(f, "A.main");
    for (int depth = 0; depth < MILLION; depth++) {
        arrput(f->profile.stacks, ((struct stack){frames[depth % 2], stack}));
        stack = arrlenu(f->profile.stacks) - 1;
        if (depth % 100 == 99)
            arrput(interval->cpu_samples, ((struct cpu_samples){stack, 1, 7}));
    }
    analyse(f, GROUP_BY_CALLING_FUNCTION, (struct selection){0});
    assert_near(row(f, "A.main")->self.value[METRIC_CPU], 70000, 0);
    assert_near(row(f, "Stdlib.even")->total.value[METRIC_CPU], 70000, 0);
    struct call_node *nodes = call_tree_compute(&f->analysis, METRIC_CPU, 0.999);
    assert_int_equal(arrlen(nodes), 1 + 1100);
    arrfree(nodes);
}

static void only_a_line_that_is_still_rising_is_growing(void **state)
{
    enum { CENSUSES = 200 };
    struct fixture *f = *state;
    for (uint64_t i = 0; i < CENSUSES; i++) {
        const struct {
            const char *path;
            uint64_t words;
        } levels[] = {
            {"A.late_leak Stdlib.Queue.add", 1000 * (MAX(i, 170) - 170)},
            {"A.filled_once", 1000 * MIN(i, 60)},
            {"A.sawtooth", 10000 * (i % 7)},
            {"A.freed", i < 100 ? 3000 * i : 0},
        };
        struct interval *interval = add_interval(f);
        interval->usage.census_ns = interval->usage.end_ns;
        for (size_t line = 0; line < COUNT_OF(levels); line++)
            arrput(interval->live, ((struct live_words){stack_of(f, levels[line].path),
                                                        levels[line].words, 9, 100}));
    }
    analyse(f, GROUP_BY_CALLER, (struct selection){.from_ns = NS_PER_S});
    struct growth *growths = live_growth(&f->analysis);
    assert_int_equal(arrlen(growths), 1);
    assert_string_equal(f->profile.strings[f->profile.frames[growths->frame].function],
                        "A.late_leak");
    assert_near(growths->to_words - growths->from_words, 29000, 0);
    arrfree(growths);
    assert_near(row(f, "A.freed")->self.value[METRIC_PEAK_LIVE_WORDS], 3000 * 97, 0);
    assert_near(row(f, "A.freed")->self.value[METRIC_LIVE_WORDS], 0, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static void the_ledger_has_each_sites_exact_words_however_few_its_samples(void **state)
{
    enum { SITES = 60, UNTRACED_WORDS = 17 };
    struct fixture *f = *state;
    add_interval(f)->domains[0].minor_words = UNTRACED_WORDS;
    for (uint64_t site = 0; site < SITES; site++) {
        for (int caller = 0; caller < 3; caller++) {
            char path[32];
            snprintf(path, sizeof path, "A.caller%d %lu", caller, site);
            allocate(f, path, 1 + site * site, 0.1, 1000);
        }
    }
    analyse(f, GROUP_BY_LINE, (struct selection){0});
    struct ledger ledger;
    ledger_compute(&ledger, &f->analysis, (enum metric[]){METRIC_WORDS}, 1);
    int64_t words[SITES + 1] = {0};
    arreach (entry, ledger.entries) {
        const char *name =
            f->profile.strings[profile_top_frame(&f->profile, entry->stack)->function];
        assert_true(*ledger_figures(&ledger, entry) > 0);
        words[entry->stack ? strtol(name, NULL, 10) : SITES] += *ledger_figures(&ledger, entry);
    }
    for (int site = 0; site < SITES; site++)
        assert_int_equal(words[site], 3 * CELL_WORDS * (1 + site * site));
    assert_int_equal(words[SITES], UNTRACED_WORDS);
    ledger_free(&ledger);
}

/* A hundred callers of one library function, of which the first makes `first_cells`. */
static void record_callers(struct fixture *f, unsigned seed, uint64_t first_cells)
{
    *f = (struct fixture){.random = seed};
    start(f);
    add_interval(f);
    for (uint64_t caller = 0; caller < 100; caller++) {
        char path[64];
        snprintf(path, sizeof path, "A.main A.f%lu Stdlib.List.map", caller);
        allocate(f, path, caller ? 10 * caller * caller : first_cells, 0.1, 1000);
    }
    analyse(f, GROUP_BY_CALLER, (struct selection){0});
}

static void a_diff_finds_the_one_change_among_noisy_estimates(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 50; seed++) {
        struct fixture before;
        struct fixture after;
        record_callers(&before, seed, 100000);
        record_callers(&after, seed + 1000, 400000);
        struct diff diff;
        diff_compute(&diff, &before.analysis, &after.analysis, GROUP_BY_CALLER, METRIC_WORDS);
        assert_int_equal(diff.real_count, 1);
        assert_string_equal(diff_place(&diff.rows[0])->name, "A.f0");
        diff_free(&diff);

        struct diff_node *nodes =
            diff_tree_compute(&before.analysis, &after.analysis, METRIC_WORDS, 0);
        assert_near(nodes[0].total.after - nodes[0].total.before, 300000 * CELL_WORDS, 1);
        assert_string_equal(nodes[1].name, "A.f0");
        for (size_t i = 1; i < arrlenu(nodes); i++) {
            assert_int_equal(nodes[i].depth, 2 - i % 2);
            assert_int_equal(nodes[i].total.is_real, i <= 2);
        }
        diff_tree_free(nodes);
        stop(&before);
        stop(&after);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(shares_leave_out_the_agent_and_are_not_made_from_nothing),
        TEST(percentiles_and_longest_pauses_span_intervals),
        TEST(estimates_are_unbiased_bounded_and_as_close_as_they_claim),
        TEST(major_time_follows_survival_and_not_the_trigger),
        TEST(words_pay_for_the_cycles_that_they_would_have_paced),
        TEST(regression_splits_roots_from_copying),
        TEST(slow_copying_is_not_taken_for_roots),
        TEST(major_work_that_lags_is_blamed_on_the_earlier_promotion),
        TEST(each_stage_of_a_run_pays_its_own_price),
        TEST(focus_and_library_patterns_select_by_whole_names),
        TEST(recursion_a_million_deep_counts_once),
        TEST(only_a_line_that_is_still_rising_is_growing),
        TEST(the_ledger_has_each_sites_exact_words_however_few_its_samples),
        TEST(a_diff_finds_the_one_change_among_noisy_estimates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
