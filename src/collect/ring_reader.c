#include "collect/ring_reader.h"

#include "base/containers.h"
#include "base/macros.h"

#include <math.h>
#include <string.h>

/* Nothing that the agent measures at once comes near this; sums of such figures cannot wrap. */
static const uint64_t plausible_limit = 1ULL << 48;

struct parse {
    struct ring_reader *reader;
    struct stack_builder *builder;
    struct open_interval *out;
    const uint32_t *items;
};

static void emit_if_awaiting(struct watched_sample *watched, struct interval *out)
{
    if (watched->is_awaiting_fate)
        arrput(out->samples, watched->sample);
    watched->is_awaiting_fate = false;
}

static bool read_sample(struct parse *parse, const struct sample_record *record)
{
    struct ring_reader *reader = parse->reader;
    struct sample sample = {.kind = record->kind,
                            .fate = record->fate,
                            .shape = record->shape,
                            .weight = record->weight,
                            .unit = record->unit,
                            .block_words = record->block_words,
                            .room = record->room};
    if (sample.kind >= SAMPLE_KIND_COUNT || sample.fate >= FATE_COUNT ||
        sample.shape >= SHAPE_COUNT || sample.weight > plausible_limit ||
        sample.unit > sample.weight || record->watch > NOT_WATCHED ||
        !stack_builder_follow(parse->builder, &reader->history, record->stack, parse->items,
                              record->header.item_count, record->block, &sample.stack,
                              &sample.site))
        return false;

    bool is_awaiting_fate = record->watch != NOT_WATCHED && sample.fate == FATE_UNKNOWN;
    if (!is_awaiting_fate)
        arrput(parse->out->rows.samples, sample);
    if (record->watch == NOT_WATCHED)
        return true;
    while (arrlenu(reader->watched) <= record->watch)
        arrput(reader->watched, (struct watched_sample){0});
    emit_if_awaiting(&reader->watched[record->watch], &parse->out->rows); /* its fate was lost */
    reader->watched[record->watch] = (struct watched_sample){sample, is_awaiting_fate};
    return true;
}

static struct watched_sample *find_watched(const struct ring_reader *reader, uint16_t watch)
{
    bool is_known = watch < arrlenu(reader->watched) && reader->watched[watch].sample.stack;
    return is_known ? &reader->watched[watch] : NULL;
}

static void add_dropped_fibers(struct parse *parse, const struct sample *sample, uint64_t words)
{
    struct dropped_fibers row = {sample->stack, words / MAX(sample->block_words, 2)};
    arrput(parse->out->rows.dropped_fibers, row);
}

static bool read_fates(struct parse *parse, const struct record_header *record)
{
    for (uint32_t i = 0; i < record->item_count; i++) {
        struct fate_item item;
        memcpy(&item, &parse->items[i], sizeof item);
        struct watched_sample *watched = find_watched(parse->reader, item.watch);
        if (!watched || item.fate >= FATE_COUNT || item.shape >= SHAPE_COUNT)
            return false;
        watched->sample.fate = item.fate;
        watched->sample.shape = item.shape;
        if (item.is_dropped_fiber)
            add_dropped_fibers(parse, &watched->sample, watched->sample.weight);
        emit_if_awaiting(watched, &parse->out->rows);
    }
    return true;
}

static struct live_words live_row(const struct sample *sample, struct census_item item)
{
    uint64_t amount = sample->weight << item.halvings;
    uint64_t error = (uint64_t)sqrt((double)amount * (double)(amount - sample->unit));
    if (sample->kind != SAMPLE_OFF_HEAP)
        return (struct live_words){
            .stack = sample->stack, .words = amount, .samples = 1, .error_words = error};
    return (struct live_words){.stack = sample->stack,
                               .off_heap_bytes = amount,
                               .off_heap_error_bytes = error,
                               .sliced_bytes = item.verdict == CENSUS_SLICED ? amount : 0};
}

static bool read_census(struct parse *parse, const struct census_record *record)
{
    struct ring_reader *reader = parse->reader;
    if (record->judged_promoted_words > plausible_limit ||
        record->short_lived_promoted_words > record->judged_promoted_words)
        return false;
    if (reader->live)
        arrdeln(reader->live, 0, arrlen(reader->live));
    for (uint32_t i = 0; i < record->header.item_count; i++) {
        struct census_item item;
        memcpy(&item, &parse->items[i], sizeof item);
        const struct watched_sample *watched = find_watched(reader, item.watch);
        if (!watched || item.halvings >= 48 || item.verdict >= CENSUS_VERDICT_COUNT ||
            watched->sample.weight > plausible_limit >> item.halvings)
            return false;
        if (item.verdict == CENSUS_DROPPED_FIBER)
            add_dropped_fibers(parse, &watched->sample, watched->sample.weight << item.halvings);
        else
            arrput(reader->live, live_row(&watched->sample, item));
    }
    struct usage *usage = &parse->out->rows.usage;
    usage->census_ns = MAX(open_interval_time_ns(parse->out, record->time_ns), 1);
    usage->judged_promoted_words += record->judged_promoted_words;
    usage->short_lived_promoted_words += record->short_lived_promoted_words;
    return true;
}

static bool read_pause(struct parse *parse, const struct pause_record *record)
{
    struct pause pause = {.start_ns = open_interval_time_ns(parse->out, record->start_ns),
                          .wall_ns = record->wall_ns,
                          .domain = parse->reader->domain,
                          .reason = record->reason,
                          .is_follower = record->is_follower != 0,
                          .minor_collections = record->minor_collections,
                          .major_slices = record->major_slices,
                          .promoted_words = record->promoted_words,
                          .early_promoted_words = record->early_promoted_words,
                          .cause = record->cause};
    uint64_t all_bits = pause.wall_ns | pause.early_promoted_words, site;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        all_bits |= pause.phase_cpu_ns[phase] = record->phase_cpu_ns[phase];
    if (pause.reason >= REASON_COUNT || pause.cause > CAUSE_COUNT || all_bits > plausible_limit)
        return false;
    if (record->has_stack &&
        !stack_builder_follow(parse->builder, &parse->reader->history, record->stack, parse->items,
                              record->header.item_count, 0, &pause.stack, &site))
        return false;
    open_interval_add_pause(parse->out, &pause);
    return true;
}

static bool read_clue(struct parse *parse, const struct clue_record *record)
{
    struct clue clue = {.kind = record->kind, .weight = record->weight};
    uint64_t site;
    if (clue.kind >= CLUE_KIND_COUNT || clue.weight > plausible_limit ||
        !stack_builder_follow(parse->builder, &parse->reader->history, record->stack, parse->items,
                              record->header.item_count, 0, &clue.stack, &site))
        return false;
    open_interval_add_clue(parse->out, clue);
    return true;
}

static bool read_marking(struct parse *parse, const struct marking_record *record)
{
    for (uint32_t i = 0; i < record->header.item_count; i++) {
        const struct watched_sample *watched =
            find_watched(parse->reader, (uint16_t)parse->items[i]);
        if (!watched || record->ns_each > plausible_limit)
            return false;
        open_interval_add_clue(parse->out,
                               (struct clue){watched->sample.stack, CLUE_MARKING, record->ns_each});
    }
    return true;
}

bool ring_reader_read(struct ring_reader *reader, struct stack_builder *builder,
                      const uint8_t *bytes, size_t size, struct open_interval *out)
{
    union {
        struct record_header header;
        struct sample_record sample;
        struct census_record census;
        struct pause_record pause;
        struct clue_record clue;
        struct marking_record marking;
    } record;
    static const size_t fixed_bytes[] = {
        [RECORD_SAMPLE] = sizeof record.sample, [RECORD_FATES] = sizeof record.header,
        [RECORD_CENSUS] = sizeof record.census, [RECORD_PAUSE] = sizeof record.pause,
        [RECORD_CLUE] = sizeof record.clue,     [RECORD_MARKING] = sizeof record.marking};
    struct parse parse = {reader, builder, out, NULL};
    while (size >= sizeof record.header) {
        memcpy(&record, bytes, MIN(size, sizeof record));
        uint32_t type = record.header.type;
        size_t fixed = type < COUNT_OF(fixed_bytes) ? fixed_bytes[type] : 0;
        size_t whole = fixed + record.header.item_count * sizeof *parse.items;
        if (!fixed || whole > size)
            return false;
        parse.items = (const uint32_t *)(bytes + fixed);
        if (!(type == RECORD_SAMPLE    ? read_sample(&parse, &record.sample)
              : type == RECORD_FATES   ? read_fates(&parse, &record.header)
              : type == RECORD_CENSUS  ? read_census(&parse, &record.census)
              : type == RECORD_CLUE    ? read_clue(&parse, &record.clue)
              : type == RECORD_MARKING ? read_marking(&parse, &record.marking)
                                       : read_pause(&parse, &record.pause)))
            return false;
        bytes += whole;
        size -= whole;
    }
    return size == 0;
}

void ring_reader_flush(struct ring_reader *reader, struct interval *out)
{
    arreach (watched, reader->watched)
        emit_if_awaiting(watched, out);
}

void ring_reader_free(struct ring_reader *reader)
{
    arrfree(reader->watched);
    arrfree(reader->live);
}
