/* The sort and the index that stand in for qsort and stb_ds where those are too slow. */
#include "base/containers.h"
#include "profile/profile.h"
#include "symbols/address_order.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static int by_address_then_item(const void *left, const void *right)
{
    const struct addressed *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->item > b->item) - (a->item < b->item);
}

static void addresses_of_any_width_sort_as_with_qsort(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (int unused_bits = 0; unused_bits < 32; unused_bits++) {
        enum { MOST = 3000 };
        struct addressed ours[MOST], theirs[MOST];
        size_t count = unused_bits == 31 ? 0 : (size_t)nrand48(seed) % MOST;
        for (uint32_t i = 0; i < count; i++)
            ours[i] = theirs[i] = (struct addressed){(uint32_t)jrand48(seed) >> unused_bits, i};
        address_order_sort(ours, count);
        qsort(theirs, count, sizeof *theirs, by_address_then_item);
        assert_memory_equal(ours, theirs, count * sizeof *ours);
    }
}

/* So many that some share all 32 bits of their hash. */
static void every_distinct_frame_keeps_a_position_of_its_own(void **state)
{
    (void)state;
    enum { FRAMES = 400000 };
    struct profile profile;
    profile_init(&profile);
    for (int pass = 0; pass < 2; pass++) {
        unsigned short seed[3] = {1, 2, 3};
        for (uint64_t i = 1; i <= FRAMES; i++) {
            struct frame frame = {.function = (uint64_t)nrand48(seed), .line = i};
            assert_int_equal(profile_intern_frame(&profile, frame), i);
        }
    }
    profile_free(&profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_of_any_width_sort_as_with_qsort),
        cmocka_unit_test(every_distinct_frame_keeps_a_position_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
