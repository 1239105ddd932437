/* The search on simulated programs, whose true costs are known and follow other laws than the
 * model's, under seeded noise. */
#include "base/containers.h"
#include "base/macros.h"
#include "tune/search.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum { DEFAULT_WORDS = 256 << 10, MEGA = 1 << 20, TRIES = 200 };

struct program {
    /* Seconds with the default setting, beside one second of the program's own. */
    double minor_s, major_s, compaction_s, off_heap_s;
    double live_bytes;
    double noise;               /* standard deviation of the logarithm of the machine's speed */
    bool has_slow_spells;       /* in which the machine takes 1.6 times as long */
    double batch_words;         /* if set, all survives a minor heap that is smaller than this */
    double heap_step_bytes;     /* if set, the heap grows to this and no further */
    bool gains_nothing;         /* the program slows by as much as its GC speeds up */
    bool keeps_everything;      /* so only the speed of copying depends on s */
    bool is_ocaml_4;            /* has O and a */
    uint64_t forced_words;      /* it always sets s */
    uint64_t polite_words;      /* it sets s unless the variable is set */
    uint64_t fails_above_words; /* of s */
    size_t runs_that_work;      /* later ones have nothing to do */
    size_t stop_after_runs;

    unsigned random;
    bool is_slow;
    size_t runs;
    size_t own_went_first;
    size_t last_round;
};

static const struct program compiler = {
    .minor_s = 0.3, .major_s = 0.5, .live_bytes = 30e6, .noise = 0.03};

static double gaussian(unsigned *random)
{
    double radius = sqrt(-2 * log((rand_r(random) + 1.0) / (RAND_MAX + 1.0)));
    return radius * cos(2 * M_PI * rand_r(random) / RAND_MAX);
}

static struct setting in_force(const struct program *program, const struct setting *asked)
{
    struct setting setting = setting_empty();
    setting.values[KNOB_MINOR_HEAP] = DEFAULT_WORDS;
    setting.values[KNOB_SPACE_OVERHEAD] = 120;
    setting.values[KNOB_CUSTOM_MAJOR] = 44;
    if (program->is_ocaml_4) {
        setting.values[KNOB_MAX_OVERHEAD] = 500;
        setting.values[KNOB_POLICY] = 2;
    }
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        if (asked->values[knob] != PARAMETER_ABSENT)
            setting.values[knob] = asked->values[knob];
    if (program->polite_words && setting_is_empty(asked))
        setting.values[KNOB_MINOR_HEAP] = program->polite_words;
    if (program->forced_words)
        setting.values[KNOB_MINOR_HEAP] = program->forced_words;
    return setting;
}

static struct run true_run(const struct program *program, const struct setting *asked)
{
    struct run run = {.in_force = in_force(program, asked), .minor_words = 1e9, .domains = 1};
    const uint64_t *values = run.in_force.values;
    double young = (double)values[KNOB_MINOR_HEAP] / DEFAULT_WORDS;
    double overhead = (double)values[KNOB_SPACE_OVERHEAD];
    double survival = program->keeps_everything ? 1 : 0.4 + 0.6 / sqrt(young);
    if (program->batch_words)
        survival = (double)values[KNOB_MINOR_HEAP] < program->batch_words ? 1 : 0.3;
    double copying = program->keeps_everything && young < 0.5 ? 0.5 : 1;
    run.cost_ns[COST_MINOR] = 1e9 * program->minor_s * survival * copying;
    run.cost_ns[COST_MAJOR] = 1e9 * program->major_s * survival * (0.2 + 96 / overhead);
    run.cost_ns[COST_COMPACTION] =
        values[KNOB_MAX_OVERHEAD] == 500 ? 1e9 * program->compaction_s : 0;
    run.cost_ns[COST_OFF_HEAP_MAJOR] =
        1e9 * program->off_heap_s * 44 / (double)values[KNOB_CUSTOM_MAJOR];
    for (int cost = 0; cost < COST_COUNT; cost++)
        run.gc_ns += run.cost_ns[cost];
    run.cpu_ns = program->gains_nothing ? 1e9 * (1 + program->minor_s + program->major_s)
                                        : run.gc_ns + 1e9 * (1 + 0.2 * young / (young + 40));
    double heap_bytes = program->live_bytes * (1 + overhead / 150);
    if (program->heap_step_bytes)
        heap_bytes = fmin(heap_bytes, program->heap_step_bytes);
    run.peak_bytes = 10e6 + 8.0 * (double)values[KNOB_MINOR_HEAP] + heap_bytes;
    run.pause_p99_ns = run.pause_max_ns = 2e6 * young * survival;
    if (program->fails_above_words && values[KNOB_MINOR_HEAP] > program->fails_above_words)
        run.exit_status = 2;
    return run;
}

/* A spell lasts about half a run, and may go on into the next. */
static double slowness(struct program *program)
{
    enum { MOMENTS = 10 };
    double sum = 0;
    for (int moment = 0; moment < MOMENTS; moment++) {
        program->is_slow ^= rand_r(&program->random) % (MOMENTS / 2) == 0;
        sum += program->is_slow ? 1.6 : 1;
    }
    return sum / MOMENTS;
}

static bool simulate(void *context, const struct search_step *step, struct run *run)
{
    struct program *program = context;
    if (program->stop_after_runs && program->runs == program->stop_after_runs)
        return false;
    program->runs++;
    program->own_went_first += step->round > program->last_round && setting_is_empty(step->asked);
    program->last_round = MAX(step->round, program->last_round);

    *run = true_run(program, step->asked);
    double speed = exp(program->noise * gaussian(&program->random));
    if (program->has_slow_spells)
        speed *= slowness(program);
    double gc_speed = speed * exp(program->noise / 4 * gaussian(&program->random));
    run->cpu_ns = (run->cpu_ns - run->gc_ns) * speed + run->gc_ns * gc_speed;
    run->gc_ns *= gc_speed;
    for (int cost = 0; cost < COST_COUNT; cost++)
        run->cost_ns[cost] *= gc_speed;
    run->pause_p99_ns *= gc_speed;
    run->elapsed_ns = run->cpu_ns;
    if (program->runs_that_work && program->runs > program->runs_that_work)
        run->minor_words = 1000;
    return true;
}

static struct tuning tune(struct program *program, struct search_options options, unsigned seed)
{
    struct tuning tuning;
    program->random = seed * 2654435761U;
    options.seed = seed * 40503;
    options.budget_ns = options.budget_ns ? options.budget_ns : 60e9;
    options.run = simulate;
    options.context = program;
    search_run(&options, &tuning);
    return tuning;
}

/* The true run of the advice, or of the user's own setting if there is none. */
static struct run advised_run(struct program program, struct search_options options, unsigned seed)
{
    struct tuning tuning = tune(&program, options, seed);
    const struct trial *advice = tuning_best(&tuning, VERDICT_GAIN);
    struct run run = true_run(&program, &(advice ? advice : tuning.trials)->asked);
    tuning_free(&tuning);
    return run;
}

static struct run default_run(const struct program *program)
{
    struct setting empty = setting_empty();
    return true_run(program, &empty);
}

static double best_of_grid_ns(const struct program *program)
{
    struct run own = default_run(program);
    double best_ns = own.cpu_ns;
    struct setting asked = setting_empty();
    for (uint64_t words = DEFAULT_WORDS; words <= 32 * MEGA; words *= 2) {
        for (uint64_t overhead = 80; overhead <= 800; overhead += 40) {
            asked.values[KNOB_MINOR_HEAP] = words;
            asked.values[KNOB_SPACE_OVERHEAD] = overhead;
            struct run run = true_run(program, &asked);
            if (run.peak_bytes <= 2 * own.peak_bytes)
                best_ns = fmin(best_ns, run.cpu_ns);
        }
    }
    return best_ns;
}

static void student_t_matches_the_published_table(void **state)
{
    (void)state;
    assert_float_equal(statistics_student_t(1, 0.05), 6.314, 0.001);
    assert_float_equal(statistics_student_t(2, 0.025), 4.303, 0.001);
    assert_float_equal(statistics_student_t(5, 0.005), 4.032, 0.001);
    assert_float_equal(statistics_student_t(30, 0.05), 1.697, 0.001);
}

static void intervals_miss_the_truth_as_often_as_they_say(void **state)
{
    (void)state;
    enum { SAMPLES = 4000 };
    unsigned random = 1;
    int misses = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        double values[4];
        for (size_t i = 0; i < COUNT_OF(values); i++)
            values[i] = 3 * exp(0.3 * gaussian(&random));
        struct estimate mean = statistics_geometric_mean(values, COUNT_OF(values), 0.05);
        misses += mean.low > 3 || mean.high < 3;
    }
    assert_float_equal(misses, 0.1 * SAMPLES, 3 * sqrt(SAMPLES * 0.1 * 0.9));
    assert_true(isnan(statistics_mean((double[]){1}, 1, 0.05).low));
}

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

static void an_overridden_knob_is_noticed_and_left_out(void **state)
{
    (void)state;
    struct program program = compiler;
    program.forced_words = 512 << 10;
    struct tuning tuning = tune(&program, (struct search_options){0}, 1);
    const struct trial *advice = tuning_best(&tuning, VERDICT_GAIN);
    assert_true(tuning.is_overridden[KNOB_MINOR_HEAP]);
    assert_non_null(advice);
    assert_int_equal(advice->asked.values[KNOB_MINOR_HEAP], PARAMETER_ABSENT);
    tuning_free(&tuning);
}

static void tuning_that_the_variable_switches_off_is_kept(void **state)
{
    (void)state;
    struct program program = compiler;
    program.polite_words = 4 * MEGA;
    struct tuning tuning = tune(&program, (struct search_options){0}, 1);
    const struct trial *advice = tuning_best(&tuning, VERDICT_GAIN);
    assert_true(tuning.is_dropped[KNOB_MINOR_HEAP]);
    assert_non_null(advice);
    assert_in_range(advice->asked.values[KNOB_MINOR_HEAP], MEGA, 32 * MEGA);
    tuning_free(&tuning);
}

static void dropped_tuning_is_noticed_even_if_every_trial_replaces_it(void **state)
{
    (void)state;
    struct program program = compiler;
    program.minor_s = 0.02;
    program.polite_words = 32 << 20;
    struct tuning tuning = tune(&program, (struct search_options){.max_runs = 2}, 1);
    assert_in_range(tuning.trials[1].asked.values[KNOB_MINOR_HEAP], 1, 16 * MEGA);
    assert_true(tuning.is_dropped[KNOB_MINOR_HEAP]);
    assert_false(tuning.is_dropped[KNOB_SPACE_OVERHEAD]);
    tuning_free(&tuning);
}

static void a_setting_that_changes_the_status_is_rejected(void **state)
{
    (void)state;
    struct program program = compiler;
    program.fails_above_words = DEFAULT_WORDS;
    struct tuning tuning = tune(&program, (struct search_options){0}, 1);
    const struct trial *advice = tuning_best(&tuning, VERDICT_GAIN);
    assert_int_equal(tuning.trials[1].verdict, VERDICT_OTHER_STATUS);
    assert_non_null(advice);
    assert_int_equal(true_run(&program, &advice->asked).exit_status, 0);
    tuning_free(&tuning);
}

static void a_command_that_stops_working_gets_no_advice(void **state)
{
    (void)state;
    for (size_t runs = 1; runs < 12; runs++) {
        struct program program = compiler;
        program.runs_that_work = runs;
        struct tuning tuning = tune(&program, (struct search_options){0}, 1);
        assert_int_equal(tuning.ending, ENDING_UNREPEATABLE);
        assert_null(tuning_best(&tuning, VERDICT_GAIN));
        tuning_free(&tuning);
    }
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

static void the_rest_of_the_users_variable_is_kept(void **state)
{
    (void)state;
    struct setting setting = setting_empty();
    setting.values[KNOB_MINOR_HEAP] = MEGA;
    setting.values[KNOB_SPACE_OVERHEAD] = 400;
    char *variable = setting_to_variable(&setting, "b,s=32k,,O=90,v=0x400,o=80,R,");
    char *call = setting_to_ocaml(&setting);
    assert_string_equal(variable, "b,O=90,v=0x400,R,s=1M,o=400");
    assert_string_equal(
        call, "Gc.set { (Gc.get ()) with Gc.minor_heap_size = 1048576; space_overhead = 400 }");
    free(variable);
    free(call);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(student_t_matches_the_published_table),
        cmocka_unit_test(intervals_miss_the_truth_as_often_as_they_say),
        cmocka_unit_test(advice_comes_within_three_points_of_a_fine_grid),
        cmocka_unit_test(a_large_gain_is_found_through_heavy_noise),
        cmocka_unit_test(less_gc_time_alone_is_rarely_taken_for_a_gain),
        cmocka_unit_test(a_program_that_hardly_collects_is_run_once),
        cmocka_unit_test(limits_on_time_runs_and_memory_hold),
        cmocka_unit_test(the_default_limit_holds_without_the_agents_memory),
        cmocka_unit_test(rounds_are_shuffled),
        cmocka_unit_test(other_knobs_are_turned_only_where_they_matter),
        cmocka_unit_test(a_smaller_minor_heap_is_tried_where_a_larger_one_does_not_help),
        cmocka_unit_test(a_far_larger_minor_heap_is_tried_where_a_larger_one_does_not_help),
        cmocka_unit_test(a_setting_that_only_seems_too_large_gets_a_run),
        cmocka_unit_test(the_pause_goal_shortens_pauses_at_a_bounded_cost),
        cmocka_unit_test(an_overridden_knob_is_noticed_and_left_out),
        cmocka_unit_test(tuning_that_the_variable_switches_off_is_kept),
        cmocka_unit_test(dropped_tuning_is_noticed_even_if_every_trial_replaces_it),
        cmocka_unit_test(a_setting_that_changes_the_status_is_rejected),
        cmocka_unit_test(a_command_that_stops_working_gets_no_advice),
        cmocka_unit_test(stopping_at_any_run_gives_the_result_so_far),
        cmocka_unit_test(the_rest_of_the_users_variable_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
