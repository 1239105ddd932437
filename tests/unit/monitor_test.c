/* The bounds on what live views hold, and their arithmetic. */
#include "base/containers.h"
#include "base/macros.h"
#include "monitor/history.h"
#include "output/export/prometheus.h"
#include "serve/stack_sums.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void history_keeps_the_newest_that_are_young_enough_and_fit(void **state)
{
    (void)state;
    struct history history = {0};
    for (uint64_t second = 0; second < 100; second++) {
        struct interval interval = {
            .usage = {.start_ns = second * NS_PER_S, .end_ns = (second + 1) * NS_PER_S}};
        history_take(&history, &interval);
        history_trim(&history, 9500 * NS_PER_MS, SIZE_MAX);
    }
    assert_int_equal(history_span_ns(&history), 10 * NS_PER_S);
    history_trim(&history, UINT32_MAX * NS_PER_S, 3 * sizeof(struct interval));
    assert_int_equal(history_span_ns(&history), 3 * NS_PER_S);
    history_trim(&history, 0, 0);
    assert_int_equal(history.intervals[0].usage.end_ns, 100 * NS_PER_S);
    history_free(&history);
}

static void stacks_past_the_limit_keep_their_line_and_their_words(void **state)
{
    (void)state;
    enum { STACKS = 2 * STACK_SUMS_MAX_STACKS, WORDS = 3, BATCHES = 2 };
    struct profile profile;
    profile_init(&profile);
    struct frame frame = {.function = profile_intern_string(&profile, "A.f")};
    uint64_t leaf = profile_intern_frame(&profile, frame);
    struct analysis analysis = {.profile = &profile};
    for (uint64_t i = 0, stack = 0; i < STACKS; i++) {
        stack = profile_intern_stack(&profile, leaf, stack);
        arrput(analysis.stacks, ((struct stack_cost){stack, .cost.value = {WORDS}}));
    }
    struct batch batch;
    batch_compute(&batch, &analysis);
    struct stack_sums sums = {0};
    for (int i = 0; i < BATCHES; i++)
        stack_sums_add(&sums, &profile, &batch);

    struct analysis summed;
    stack_sums_analysis(&summed, &sums, &(struct monitor){.profile = &profile}, 1);
    assert_int_equal(arrlen(summed.stacks), STACK_SUMS_MAX_STACKS + 1);
    assert_int_equal(cost_value(&summed.whole, METRIC_WORDS), STACKS * WORDS * BATCHES);
    arreach (row, summed.stacks)
        assert_int_equal(profile.stacks[row->stack].frame, leaf);
    analysis_free(&summed);
    analysis_free(&analysis);
    stack_sums_free(&sums);
    stack_table_free(&batch.table);
    profile_free(&profile);
}

static void pauses_fall_in_the_buckets_of_their_length(void **state)
{
    (void)state;
    static const uint64_t pauses_ns[] = {500, 990000, 1010000, 20 * NS_PER_S};
    struct interval interval = {0};
    for (size_t i = 0; i < COUNT_OF(pauses_ns); i++) {
        arrput(interval.pause_buckets,
               ((struct pause_bucket){pause_bucket_floor_ns(pauses_ns[i]), 1}));
        arrput(interval.triggers, ((struct trigger){.pauses = 1, .wall_ns = pauses_ns[i]}));
    }
    arrput(interval.triggers,
           ((struct trigger){.reason = REASON_OTHER_DOMAIN, .pauses = 1, .wall_ns = NS_PER_S}));
    struct metrics metrics = {0};
    metrics_add_pauses(&metrics, &interval);

    struct profile profile;
    profile_init(&profile);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    metrics_write(out, &metrics, &profile, &(struct process){0});
    fclose(out);
    static const char *const expected[] = {
        "{le=\"1e-05\"} 1\n", "{le=\"0.0005\"} 1\n", "{le=\"0.001\"} 2\n",  "{le=\"0.0025\"} 3\n",
        "{le=\"10\"} 3\n",    "{le=\"+Inf\"} 4\n",   "_sum 20.002000500\n", "_count 4\n"};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_non_null(strstr(text, expected[i]));
    free(text);
    profile_free(&profile);
    interval_free(&interval);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(history_keeps_the_newest_that_are_young_enough_and_fit),
        cmocka_unit_test(stacks_past_the_limit_keep_their_line_and_their_words),
        cmocka_unit_test(pauses_fall_in_the_buckets_of_their_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
