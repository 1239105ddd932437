/* What the search may run, and when it stops. */
#include "simulated_program.h"

static void limits_on_time_runs_and_memory_hold(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 60; seed++) {
        struct program program = compiler;
        struct search_options options = {
            .budget_ns = 2e9 * seed, .max_runs = 1 + seed % 23, .max_bytes = 60e6 + 1e6 * seed};
        struct tuning tuning = tune(&program, options, seed);
        const struct trial *advice = tuning_best(&tuning, VERDICT_GAIN);
        assert_true(program.runs <= options.max_runs);
        assert_true(tuning.elapsed_ns < options.budget_ns + 1e9);
        assert_true(!advice || true_run(&program, &advice->asked).peak_bytes <= options.max_bytes);
        assert_true(!advice || arrlen(advice->rounds) >= SEARCH_MIN_ROUNDS);
        tuning_free(&tuning);
    }
}

static void the_default_limit_holds_without_the_agents_memory(void **state)
{
    (void)state;
    const double agent_bytes = 1.4e6;
    struct program program = compiler;
    struct tuning tuning = tune(&program, (struct search_options){.max_runs = 1}, 1);
    double plain_bytes = default_run(&program).peak_bytes - agent_bytes;
    assert_in_range(tuning.max_bytes - agent_bytes, 1.95 * plain_bytes, 2 * plain_bytes);
    tuning_free(&tuning);
}

static void rounds_are_shuffled(void **state)
{
    (void)state;
    struct program program = compiler;
    program.gains_nothing = true;
    program.noise = 0.2;
    struct tuning tuning = tune(&program, (struct search_options){0}, 1);
    assert_in_range(program.own_went_first, 1, program.last_round - 1);
    tuning_free(&tuning);
}

static void stopping_at_any_run_gives_the_result_so_far(void **state)
{
    (void)state;
    size_t advised_while_stopped = 0;
    for (size_t runs = 1; runs < 20; runs++) {
        struct program program = compiler;
        program.stop_after_runs = runs;
        struct tuning tuning = tune(&program, (struct search_options){0}, 1);
        bool has_advice = tuning_best(&tuning, VERDICT_GAIN);
        assert_true(!has_advice || runs >= 2 + 2 * SEARCH_MIN_ROUNDS);
        advised_while_stopped += has_advice && tuning.ending == ENDING_STOPPED;
        tuning_free(&tuning);
    }
    assert_true(advised_while_stopped > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(limits_on_time_runs_and_memory_hold),
        cmocka_unit_test(the_default_limit_holds_without_the_agents_memory),
        cmocka_unit_test(rounds_are_shuffled),
        cmocka_unit_test(stopping_at_any_run_gives_the_result_so_far),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
