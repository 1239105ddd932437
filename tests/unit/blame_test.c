/* Who pays for which GC time. */
#include "analysis/findings/findings.h"
#include "analysis/saving.h"
#include "analysis/triggers.h"
#include "made_up_profile.h"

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

    struct finding *findings = findings_find(&f->analysis);
    assert_int_equal(arrlen(findings), 2);
    arreach (finding, findings) {
        bool is_explicit = finding->kind == FINDING_EXPLICIT;
        assert_string_equal(finding->place.function, is_explicit ? "A.flush" : "A.keep");
        assert_near(finding->gc_share, 0.375, 0.005);
    }
    arrfree(findings);
}

static void one_survivor_does_not_name_what_a_line_calls(void **state)
{
    struct fixture *f = *state;
    struct interval *interval = add_interval(f);
    allocate(f, "A.encode Stdlib.Printf.sprintf", 9 * MILLION, 0, 1000);
    allocate(f, "A.encode Stdlib.Buffer.create", 100000, 0, 1000);
    arrlast(interval->samples).fate = FATE_MAJOR;
    interval->domains[0].promoted_words = arrlast(interval->samples).weight;
    collect(f, "A.encode", REASON_HEAP_FULL, PHASE_MARK, 1);
    analyse(f, GROUP_BY_CALLER, (struct selection){0});
    assert_string_equal(row(f, "A.encode")->via, "Stdlib.Printf.sprintf");
}

/* Ten forced cycles over 3M live words. With o=150, the 3M promoted would have paced one. */
static void add_ten_cycles(struct fixture *f, const char *maker_of_live)
{
    f->profile.processes[0].parameters.space_overhead = 150;
    struct interval *interval = add_interval(f);
    interval->usage.major_cycles = 10;
    interval->usage.census_ns = 1;
    arrput(interval->live, ((struct live_words){.stack = stack_of(f, maker_of_live), 3 * MILLION}));
    allocate(f, "A.keep", MILLION, 1, 1000);
}

static void words_pay_for_the_cycles_that_they_would_have_paced(void **state)
{
    struct fixture *f = *state;
    add_ten_cycles(f, "A.keep");
    collect(f, "A.tidy", REASON_EXPLICIT, PHASE_MARK, 500);
    analyse(f, GROUP_BY_LINE, (struct selection){0});
    assert_near(blame_of(f, "A.keep"), 0.1, 1e-6);
    assert_near(blame_of(f, "A.tidy"), 0.9, 1e-6);
}

/* Sweeping frees what A.keep promoted, whoever asks for the cycles. */
static void without_explicit_cycles_dead_blocks_are_still_freed(void **state)
{
    struct fixture *f = *state;
    f->profile.processes[0].parameters.max_overhead = PARAMETER_ABSENT;
    add_ten_cycles(f, "A.old");
    collect(f, "A.tidy", REASON_EXPLICIT, PHASE_SWEEP, 390);
    analyse(f, GROUP_BY_LINE, (struct selection){0});
    /* 3M dead words weigh as 9M, beside 30M live ones. One cycle in ten would remain. */
    assert_near(saving_share(&f->analysis, &row(f, "A.tidy")->self), 0.9 * 30 / 39, 1e-5);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(major_time_follows_survival_and_not_the_trigger),
        TEST(one_survivor_does_not_name_what_a_line_calls),
        TEST(words_pay_for_the_cycles_that_they_would_have_paced),
        TEST(without_explicit_cycles_dead_blocks_are_still_freed),
        TEST(regression_splits_roots_from_copying),
        TEST(slow_copying_is_not_taken_for_roots),
        TEST(major_work_that_lags_is_blamed_on_the_earlier_promotion),
        TEST(each_stage_of_a_run_pays_its_own_price),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
