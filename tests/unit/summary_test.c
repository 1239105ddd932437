/* Totals and pauses. */
#include "analysis/pauses.h"
#include "made_up_profile.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(shares_leave_out_the_agent_and_are_not_made_from_nothing),
        TEST(percentiles_and_longest_pauses_span_intervals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
