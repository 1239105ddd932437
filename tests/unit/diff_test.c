/* Changes between two profiles. */
#include "analysis/diff.h"
#include "made_up_profile.h"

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
        TEST(a_diff_finds_the_one_change_among_noisy_estimates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
