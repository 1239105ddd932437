/* Pauses and words moved to when they happened. */
#include "analysis/spread.h"
#include "made_up_profile.h"
#include "monitor/monitor.h"

#define MS NS_PER_MS

/* Books a pause to the last interval, as the recorder does. */
static void end_pause(struct fixture *f, uint64_t start_ms, uint64_t wall_ms, uint64_t cpu_ms)
{
    collect(f, "A.tidy", REASON_EXPLICIT, PHASE_COMPACT, cpu_ms);
    struct interval *last = &arrlast(f->profile.intervals);
    struct pause pause = {start_ms * MS, wall_ms * MS, .stack = arrlast(last->triggers).stack,
                          .reason = REASON_EXPLICIT, .phase_cpu_ns[PHASE_COMPACT] = cpu_ms * MS};
    arrput(last->pauses, pause);
    last->domains[0].stopped_ns += pause.wall_ns;
    arrlast(last->triggers).wall_ns = pause.wall_ns;
}

static struct totals second(struct fixture *f, uint64_t number)
{
    analyse(f, GROUP_BY_LINE,
            (struct selection){.from_ns = number * NS_PER_S, .to_ns = (number + 1) * NS_PER_S});
    return f->analysis.summary.totals;
}

/* From 0.75 s to 3.5 s, and the process does not run in the third second. */
static void a_pause_has_the_cpu_time_of_each_interval_that_it_covers(void **state)
{
    struct fixture *f = *state;
    for (int i = 0; i < 4; i++)
        add_interval(f)->usage.cpu_ns = i == 2 ? 0 : NS_PER_S;
    end_pause(f, 750, 2750, 1750);
    spread_profile(&f->profile);
    const double stopped_ms[] = {250, 1000, 1000, 500}, gc_ms[] = {250, 1000, 0, 500};
    for (uint64_t i = 0; i < 4; i++) {
        struct totals totals = second(f, i);
        assert_near((double)totals.stopped_ns, stopped_ms[i] * MS, 2);
        assert_near((double)totals.gc_cpu_ns, gc_ms[i] * MS, 2);
        assert_near(f->analysis.whole.value[METRIC_EXPLICIT_GC_NS], gc_ms[i] * MS, 2);
    }
}

static void random_pauses_keep_every_total_and_never_exceed_the_cpu_time(void **state)
{
    enum { SECONDS = 12 };
    struct fixture *f = *state;
    for (int seed = 0; seed < 200; seed++) {
        stop(f);
        start(f);
        uint64_t gc_ms = 0, free_from_ms = 0;
        int64_t lag_ms = 0;
        for (uint64_t i = 0; i < SECONDS; i++) {
            int64_t next_lag_ms = i + 1 < SECONDS ? rand_r(&f->random) % 10 : 0;
            add_interval(f)->usage.cpu_ns = (uint64_t)(1000 + lag_ms - next_lag_ms) * MS;
            lag_ms = next_lag_ms;
            if (uniform(f) < 0.5)
                continue;
            uint64_t end_ms = 1000 * i + (uint64_t)(1000 * uniform(f));
            uint64_t wall_ms = (uint64_t)((double)(end_ms - free_from_ms) * sqrt(uniform(f)));
            end_pause(f, end_ms - wall_ms, wall_ms, wall_ms);
            gc_ms += wall_ms;
            free_from_ms = end_ms;
        }
        spread_profile(&f->profile);
        struct totals all = {0};
        for (uint64_t i = 0; i < SECONDS; i++) {
            struct totals totals = second(f, i);
            assert_true(totals.gc_cpu_ns <= totals.cpu_ns && totals.stopped_ns <= NS_PER_S);
            totals_add_interval(&all, &f->profile.intervals[i]);
        }
        assert_int_equal(all.cpu_ns, SECONDS * NS_PER_S);
        assert_int_equal(all.gc_cpu_ns, gc_ms * MS);
        assert_int_equal(all.stopped_ns, gc_ms * MS);
    }
}

static void words_follow_their_sites_and_untraced_ones_count_in_a_share(void **state)
{
    struct fixture *f = *state;
    for (int i = 0; i < 3; i++) {
        struct interval *interval = add_interval(f);
        allocate(f, "A.f", 100, 0, 1);
        interval->domains[0].minor_words = i == 2 ? 900 + 700 : 0;
    }
    spread_profile(&f->profile);
    assert_int_equal(second(f, 0).minor_words, 300);
    assert_int_equal(second(f, 1).minor_words, 300);
    assert_int_equal(second(f, 2).minor_words, 1000);
    assert_near(analysis_share(&f->analysis, &row(f, "A.f")->self, METRIC_WORDS), 0.3, 1e-9);
}

static void a_live_view_counts_a_pause_as_it_goes_on_and_only_once(void **state)
{
    struct fixture *f = *state;
    struct monitor monitor = {.profile = &f->profile, .is_refreshing = true};
    const uint64_t open_ms[] = {250, 1250, 0}, shown_ms[] = {250, 1000, 500};
    for (int i = 0; i < 3; i++) {
        struct interval *interval = add_interval(f);
        interval->open.stopped_ns = interval->open.phase_cpu_ns[PHASE_COMPACT] = open_ms[i] * MS;
        if (i == 2)
            end_pause(f, 750, 1750, 1750);
        struct totals totals = {0};
        monitor_take(&monitor, interval);
        monitor_add_totals(&monitor, &totals, interval);
        assert_int_equal(totals.gc_cpu_ns, shown_ms[i] * MS);
        assert_int_equal(totals.stopped_ns, shown_ms[i] * MS);
    }
    monitor_free(&monitor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_pause_has_the_cpu_time_of_each_interval_that_it_covers),
        TEST(random_pauses_keep_every_total_and_never_exceed_the_cpu_time),
        TEST(words_follow_their_sites_and_untraced_ones_count_in_a_share),
        TEST(a_live_view_counts_a_pause_as_it_goes_on_and_only_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
