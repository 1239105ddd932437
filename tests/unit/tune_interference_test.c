/* Programs that set their own parameters, or fail under some. */
#include "simulated_program.h"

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
        cmocka_unit_test(an_overridden_knob_is_noticed_and_left_out),
        cmocka_unit_test(tuning_that_the_variable_switches_off_is_kept),
        cmocka_unit_test(dropped_tuning_is_noticed_even_if_every_trial_replaces_it),
        cmocka_unit_test(a_setting_that_changes_the_status_is_rejected),
        cmocka_unit_test(a_command_that_stops_working_gets_no_advice),
        cmocka_unit_test(the_rest_of_the_users_variable_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
