/* Live data that keeps rising. */
#include "analysis/live.h"
#include "made_up_profile.h"

static void only_a_line_that_is_still_rising_is_growing(void **state)
{
    enum { CENSUSES = 200 };
    struct fixture *f = *state;
    for (uint64_t i = 0; i < CENSUSES; i++) {
        const struct {
            const char *path;
            uint64_t words;
        } levels[] = {
            {"A.late_leak Stdlib.Queue.add", 1000 * (MAX(i, 170) - 170)},
            {"A.filled_once", 1000 * MIN(i, 60)},
            {"A.sawtooth", 10000 * (i % 7)},
            {"A.freed", i < 100 ? 3000 * i : 0},
        };
        struct interval *interval = add_interval(f);
        interval->usage.census_ns = interval->usage.end_ns;
        for (size_t line = 0; line < COUNT_OF(levels); line++)
            arrput(interval->live, ((struct live_words){.stack = stack_of(f, levels[line].path),
                                                        .words = levels[line].words,
                                                        .samples = 9,
                                                        .error_words = 100}));
    }
    analyse(f, GROUP_BY_CALLER, (struct selection){.from_ns = NS_PER_S});
    struct growth *growths = live_growth(&f->analysis);
    assert_int_equal(arrlen(growths), 1);
    assert_string_equal(f->profile.strings[f->profile.frames[growths->frame].function],
                        "A.late_leak");
    assert_near(growths->to_words - growths->from_words, 29000, 0);
    arrfree(growths);
    assert_near(row(f, "A.freed")->self.value[METRIC_PEAK_LIVE_WORDS], 3000 * 97, 0);
    assert_near(row(f, "A.freed")->self.value[METRIC_LIVE_WORDS], 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_a_line_that_is_still_rising_is_growing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
