/* Samples scaled to what was counted. */
#include "analysis/names.h"
#include "analysis/stack_table.h"
#include "made_up_profile.h"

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

static void the_stack_table_has_each_sites_exact_words_however_few_its_samples(void **state)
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
    struct stack_table table;
    stack_table_compute(&table, &f->analysis, (enum metric[]){METRIC_WORDS}, 1);
    int64_t words[SITES + 1] = {0};
    arreach (entry, table.entries) {
        const char *name =
            f->profile.strings[profile_top_frame(&f->profile, entry->stack)->function];
        assert_true(*stack_table_figures(&table, entry) > 0);
        words[entry->stack ? strtol(name, NULL, 10) : SITES] += *stack_table_figures(&table, entry);
    }
    for (int site = 0; site < SITES; site++)
        assert_int_equal(words[site], 3 * CELL_WORDS * (1 + site * site));
    assert_int_equal(words[SITES], UNTRACED_WORDS);
    stack_table_free(&table);
}

/* A.keep truly makes 3M words, all promoted. Its probes are 1M apart, and 2 or 4 hit it. */
static void probes_that_miss_survivors_put_no_promotion_on_a_bystander(void **state)
{
    struct fixture *f = *state;
    for (uint64_t hits = 2; hits <= 4; hits += 2) {
        stop(f);
        start(f);
        struct interval *interval = add_interval(f);
        allocate(f, "A.keep", MILLION, 1, 10000);
        allocate(f, "A.churn", 33 * MILLION, 0, MILLION);
        for (int i = 0; i < 2; i++) {
            struct site_words *site = &interval->sites[i];
            site->minor_probes = i ? 102 - hits : hits;
            site->minor_words = site->minor_probes * MILLION;
            site->minor_error_words = (uint64_t)(sqrt((double)site->minor_probes) * MILLION);
        }
        analyse(f, GROUP_BY_LINE, (struct selection){0});
        assert_near(row(f, "A.churn")->self.value[METRIC_PROMOTED_WORDS], 0, 1);
        assert_near(row(f, "A.keep")->self.value[METRIC_MINOR_WORDS], 3 * MILLION, 1);
        assert_near(row(f, "A.churn")->self.value[METRIC_MINOR_WORDS], 99 * MILLION, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(estimates_are_unbiased_bounded_and_as_close_as_they_claim),
        TEST(the_stack_table_has_each_sites_exact_words_however_few_its_samples),
        TEST(probes_that_miss_survivors_put_no_promotion_on_a_bystander),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
