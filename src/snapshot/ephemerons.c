#include "snapshot/ephemerons.h"

#include "base/containers.h"

/* The mark also ends a list that is damaged into a ring. */
static void read_list(struct ephemerons *out, struct blocks *blocks, uint64_t value)
{
    for (uint64_t *header; (header = block_find(blocks, &value)) && !mark_state(*header) &&
                           header_words(*header) > EPHEMERON_FIRST_KEY;
         value = header[1 + EPHEMERON_LINK]) {
        *header = mark_of(MARK_AWAITED, 0, block_ephemeron_shape(blocks, header_words(*header)));
        if (block_find(blocks, &(uint64_t){header[1 + EPHEMERON_DATA]}))
            arrput(out->with_data, (struct ephemeron){.header = header});
    }
}

void ephemerons_list(struct ephemerons *out, struct blocks *blocks, const uint64_t *domains)
{
    const struct subject *subject = blocks->code->subject;
    struct image *image = blocks->image;
    *out = (struct ephemerons){0};
    if (!subject->heap->ephemerons) {
        read_list(out, blocks, image_word(image, subject_find(subject, HEAP_EPHEMERONS, NULL)));
        return;
    }
    arreach (domain, domains) {
        uint64_t lists = image_word(image, *domain + subject->heap->ephemerons);
        read_list(out, blocks, image_word(image, lists));
        read_list(out, blocks, image_word(image, lists + sizeof lists));
    }
}

void ephemerons_free(struct ephemerons *ephemerons)
{
    arrfree(ephemerons->with_data);
    arrfree(ephemerons->waiters);
}

static void await(struct ephemerons *ephemerons, struct blocks *blocks, struct ephemeron *ephemeron,
                  uint64_t *key)
{
    uint32_t next = mark_state(*key) == MARK_AWAITED ? mark_number(*key) : 0;
    arrput(ephemerons->waiters,
           ((struct waiter){(uint32_t)(ephemeron - ephemerons->with_data), next}));
    *key =
        mark_of(MARK_AWAITED, (uint32_t)arrlenu(ephemerons->waiters), block_shape_of(blocks, key));
    ephemeron->unmet_keys++;
}

/* A key that is empty, static or a number never dies. The waiters of the first walk stay listed on
 * the keys that it did not meet, which the second does not meet either. */
void ephemerons_await_keys(struct ephemerons *ephemerons, struct blocks *blocks)
{
    arreach (ephemeron, ephemerons->with_data) {
        if (ephemeron->is_dropped)
            continue;
        ephemeron->unmet_keys = 0;
        uint64_t words = blocks->graph->shapes[mark_shape(*ephemeron->header)].own.words;
        for (uint64_t at = 1 + EPHEMERON_FIRST_KEY, *key; at < words; at++)
            if ((key = block_find(blocks, &(uint64_t){ephemeron->header[at]})))
                await(ephemerons, blocks, ephemeron, key);
        if (!ephemeron->unmet_keys)
            await(ephemerons, blocks, ephemeron, ephemeron->header);
    }
}

void ephemerons_meet_key(struct ephemerons *ephemerons, uint64_t mark, uint64_t **data)
{
    for (uint32_t at = mark_number(mark); at; at = ephemerons->waiters[at - 1].next) {
        struct ephemeron *ephemeron = &ephemerons->with_data[ephemerons->waiters[at - 1].ephemeron];
        if (--ephemeron->unmet_keys == 0)
            arrput(*data, ephemeron->header[1 + EPHEMERON_DATA]);
    }
}

bool ephemerons_drop_unmet(struct ephemerons *ephemerons)
{
    bool was_wrong = false;
    arreach (ephemeron, ephemerons->with_data) {
        ephemeron->is_dropped = mark_state(*ephemeron->header) != MARK_FIRST_WALK;
        was_wrong |= ephemeron->is_dropped && !ephemeron->unmet_keys;
    }
    return was_wrong;
}
