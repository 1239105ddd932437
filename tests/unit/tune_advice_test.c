/* What the search finds. */
#include "simulated_program.h"

static void advice_comes_within_three_points_of_a_fine_grid(void **state)
{
    (void)state;
    unsigned random = 7;
    int misses = 0;
    for (unsigned seed = 1; seed <= TRIES; seed++) {
        struct program program = compiler;
        program.minor_s = 0.1 + 0.6 * rand_r(&random) / RAND_MAX;
        program.major_s = 0.2 + 1.0 * rand_r(&random) / RAND_MAX;
        program.live_bytes = 5e6 * pow(100, (double)rand_r(&random) / RAND_MAX);
        struct run own = default_run(&program);
        struct run advised = advised_run(program, (struct search_options){0}, seed);
        assert_true(advised.peak_bytes <= 2 * own.peak_bytes);
        assert_true(advised.cpu_ns <= own.cpu_ns);
        misses += (advised.cpu_ns - best_of_grid_ns(&program)) / own.cpu_ns > 0.03;
    }
    assert_in_range(misses, 0, TRIES / 20);
}

static void a_large_gain_is_found_through_heavy_noise(void **state)
{
    (void)state;
    struct program program = compiler;
    program.noise = 0.12;
    int found = 0;
    for (unsigned seed = 1; seed <= TRIES; seed++)
        found += advised_run(program, (struct search_options){0}, seed).cpu_ns <
                 0.9 * default_run(&program).cpu_ns;
    assert_in_range(found, TRIES * 9 / 10, TRIES);
}

static void assert_false_gains_are_rare(struct program noisy)
{
    int false_gains = 0;
    for (unsigned seed = 1; seed <= 2 * TRIES; seed++) {
        struct program program = noisy;
        program.gains_nothing = true;
        struct search_options options = {.budget_ns = seed % 2 ? 60e9 : 600e9};
        struct tuning tuning = tune(&program, options, seed);
        assert_true(tuning.finalists > 0);
        false_gains += tuning_best(&tuning, VERDICT_GAIN) != NULL;
        tuning_free(&tuning);
    }
    assert_in_range(false_gains, 0, 2 * TRIES * 0.05 + 2 * sqrt(2 * TRIES * 0.05));
}

static void less_gc_time_alone_is_rarely_taken_for_a_gain(void **state)
{
    (void)state;
    struct program program = compiler;
    program.noise = 0.12;
    assert_false_gains_are_rare(program);
    program = compiler;
    program.has_slow_spells = true;
    assert_false_gains_are_rare(program);
}

static void a_program_that_hardly_collects_is_run_once(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 20; seed++) {
        struct program program = {
            .minor_s = 0.01, .major_s = 0.01, .live_bytes = 30e6, .noise = 0.2};
        struct tuning tuning = tune(&program, (struct search_options){0}, seed);
        assert_int_equal(tuning.ending, ENDING_NOTHING_TO_TRY);
        assert_int_equal(program.runs, 1);
        tuning_free(&tuning);
    }
}

static void other_knobs_are_turned_only_where_they_matter(void **state)
{
    (void)state;
    struct search_options options = {0};
    struct program program = {.compaction_s = 0.5, .is_ocaml_4 = true, .live_bytes = 30e6};
    struct run run = advised_run(program, options, 1);
    assert_true(run.gc_ns == 0);
    assert_int_equal(run.in_force.values[KNOB_CUSTOM_MAJOR], 44);

    program.compaction_s = 0;
    program.off_heap_s = 0.5;
    run = advised_run(program, options, 1);
    assert_true(run.in_force.values[KNOB_CUSTOM_MAJOR] > 44);
    assert_int_equal(run.in_force.values[KNOB_MAX_OVERHEAD], 500);
}

static void a_smaller_minor_heap_is_tried_where_a_larger_one_does_not_help(void **state)
{
    (void)state;
    struct program program = compiler;
    program.minor_s = 0.6;
    program.keeps_everything = true;
    int found = 0;
    for (unsigned seed = 1; seed <= 20; seed++)
        found += advised_run(program, (struct search_options){0}, seed)
                     .in_force.values[KNOB_MINOR_HEAP] < DEFAULT_WORDS;
    assert_in_range(found, 19, 20);
}

static void a_far_larger_minor_heap_is_tried_where_a_larger_one_does_not_help(void **state)
{
    (void)state;
    struct program program = {.minor_s = 0.25,
                              .major_s = 0.1,
                              .batch_words = 3 * MEGA,
                              .live_bytes = 60e6,
                              .noise = 0.03};
    int found = 0;
    for (unsigned seed = 1; seed <= 20; seed++)
        found += advised_run(program, (struct search_options){.max_runs = 18}, seed)
                     .in_force.values[KNOB_MINOR_HEAP] >= 4 * MEGA;
    assert_in_range(found, 19, 20);
}

static void a_setting_that_only_seems_too_large_gets_a_run(void **state)
{
    (void)state;
    struct program program = {
        .major_s = 1.5, .live_bytes = 30e6, .heap_step_bytes = 100e6, .noise = 0.03};
    int found = 0;
    for (unsigned seed = 1; seed <= 20; seed++) {
        struct run run = advised_run(program, (struct search_options){.max_runs = 18}, seed);
        assert_true(run.peak_bytes <= 2 * default_run(&program).peak_bytes);
        found += run.in_force.values[KNOB_SPACE_OVERHEAD] >= 600;
    }
    assert_in_range(found, 19, 20);
}

static void the_pause_goal_shortens_pauses_at_a_bounded_cost(void **state)
{
    (void)state;
    struct run own = default_run(&compiler);
    struct run run = advised_run(compiler, (struct search_options){.goal = GOAL_PAUSE}, 1);
    assert_true(run.pause_p99_ns < 0.7 * own.pause_p99_ns);
    assert_true(run.cpu_ns < PAUSE_GOAL_MAX_CPU_RATIO * own.cpu_ns);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(advice_comes_within_three_points_of_a_fine_grid),
        cmocka_unit_test(a_large_gain_is_found_through_heavy_noise),
        cmocka_unit_test(less_gc_time_alone_is_rarely_taken_for_a_gain),
        cmocka_unit_test(a_program_that_hardly_collects_is_run_once),
        cmocka_unit_test(other_knobs_are_turned_only_where_they_matter),
        cmocka_unit_test(a_smaller_minor_heap_is_tried_where_a_larger_one_does_not_help),
        cmocka_unit_test(a_far_larger_minor_heap_is_tried_where_a_larger_one_does_not_help),
        cmocka_unit_test(a_setting_that_only_seems_too_large_gets_a_run),
        cmocka_unit_test(the_pause_goal_shortens_pauses_at_a_bounded_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
