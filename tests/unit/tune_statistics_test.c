/* The confidence intervals of tune. */
#include "simulated_program.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(student_t_matches_the_published_table),
        cmocka_unit_test(intervals_miss_the_truth_as_often_as_they_say),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
