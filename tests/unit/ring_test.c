#include "wire/ring.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { RECORD_WORDS = 25, RECORDS = 200000 };

static struct ring ring;
static _Alignas(8) uint8_t taken[RING_BYTES];

static bool push_numbered(uint64_t *written_bytes, uint64_t number)
{
    uint64_t record[RECORD_WORDS];
    for (size_t i = 0; i < RECORD_WORDS; i++)
        record[i] = number * RECORD_WORDS + i;
    return ring_push(&ring, written_bytes, record, 8, record + 1, sizeof record - 8);
}

/* Returns how many words have come so far. */
static uint64_t take_in_order(uint64_t *read_bytes, uint64_t words)
{
    size_t size = ring_take(&ring, read_bytes, taken);
    assert_true(size <= RING_BYTES && size % (RECORD_WORDS * sizeof words) == 0);
    for (size_t i = 0; i < size / sizeof words; i++)
        assert_int_equal(((const uint64_t *)taken)[i], words++);
    return words;
}

static int clear(void **state)
{
    (void)state;
    memset(&ring, 0, sizeof ring);
    return 0;
}

static void a_ring_that_is_kept_empty_uses_few_pages_and_still_has_all_its_room(void **state)
{
    (void)state;
    uint64_t written_bytes = 0, read_bytes = 0, words = 0, number = 0;
    while (number < RECORDS) {
        assert_true(push_numbered(&written_bytes, number++));
        assert_false(ring_is_busy(&ring, read_bytes)); /* even just after a skip */
        if (number % 50 == 0)
            words = take_in_order(&read_bytes, words);
    }
    for (size_t at = RING_BYTES / 16; at < RING_BYTES; at++)
        assert_int_equal(ring.bytes[at], 0);

    while (push_numbered(&written_bytes, number))
        number++;
    assert_true(ring_is_busy(&ring, read_bytes));
    assert_int_equal(number - RECORDS, RING_BYTES / (RECORD_WORDS * sizeof words));
    assert_int_equal(take_in_order(&read_bytes, words), number * RECORD_WORDS);
}

static void *write_all(void *unused)
{
    uint64_t written_bytes = 0;
    for (uint64_t number = 0; number < RECORDS; number++)
        while (!push_numbered(&written_bytes, number))
            sched_yield();
    return unused;
}

static void records_cross_threads_whole_and_in_order(void **state)
{
    (void)state;
    pthread_t writer;
    assert_int_equal(pthread_create(&writer, NULL, write_all, NULL), 0);
    for (uint64_t read_bytes = 0, words = 0; words < (uint64_t)RECORDS * RECORD_WORDS;)
        words = take_in_order(&read_bytes, words);
    pthread_join(writer, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_ring_that_is_kept_empty_uses_few_pages_and_still_has_all_its_room,
                               clear),
        cmocka_unit_test_setup(records_cross_threads_whole_and_in_order, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
