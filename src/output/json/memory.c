#include "output/json/memory.h"

#include "analysis/holders.h"
#include "analysis/live.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/findings/memory.h"
#include "output/json/values.h"

#include <math.h>

json_t *json_memory_account(const struct memory_account *account)
{
    const struct {
        const char *key;
        double bytes;
    } all[] = {
        {"resident_bytes", account->resident_bytes},
        {"major_heap_bytes", account->major_heap_bytes},
        {"live_bytes", account->live_bytes},
        {"live_bytes_error", account->live_error_bytes},
        {"minor_heap_bytes", account->minor_heap_bytes},
        {"off_heap_live_bytes", account->off_heap_live_bytes},
        {"off_heap_live_bytes_error", account->off_heap_error_bytes},
        {"stack_bytes", account->stack_bytes},
        {"other_bytes", account->other_bytes},
        {"emptied_heap_bytes", account->emptied_bytes},
        {"untouched_bytes", account->untouched_bytes},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(all); i++)
        json_object_set_new(object, all[i].key, json_whole(all[i].bytes));
    return object;
}

static json_t *memory_of(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct memory_summary memory = memory_summarise(profile, analysis->intervals);
    struct holders holders;
    holders_compute(&holders, profile, &analysis->selection);
    struct memory_account account = holders.shown ? memory_of_snapshot(holders.shown) : memory.last;
    bool is_known = holders.shown || analysis->intervals;
    holders_free(&holders);

    json_t *object = json_memory_account(&account);
    json_object_update_new(
        object,
        json_pack("{so so sb sb so so}", "pid",
                  json_whole(is_known ? (double)profile->processes[account.process].pid : NAN),
                  "at_s", json_seconds(is_known ? (double)account.at_ns : NAN), "is_snapshot",
                  account.is_snapshot, "lacks_older_blocks", account.lacks_older_blocks,
                  "peak_resident_bytes",
                  json_whole(fmax(memory.peak_bytes, account.resident_bytes)), "fullest",
                  analysis->intervals ? json_memory_account(&memory.fullest) : json_null()));
    struct unexplained_growth growth = find_unexplained_growth(analysis);
    char *note = memory_growth_note(analysis, &growth);
    json_object_set_new(object, "unexplained_growth", note ? json_string(note) : json_null());
    free(note);
    return object;
}

/* Frees `growths`. */
static json_t *growth_of(const struct profile *profile, struct growth *growths, bool is_off_heap)
{
    double unit = is_off_heap ? WORD_BYTES : 1;
    json_t *rows = json_array();
    arreach (growth, growths) {
        const struct frame *frame = &profile->frames[growth->frame];
        json_array_append_new(
            rows,
            json_pack(
                "{so so so so so so so so so so}", "file",
                json_profile_string(profile, frame->file), "line",
                json_whole(frame->file ? (double)frame->line : NAN), "column",
                json_whole(frame->file ? (double)frame->column : NAN), "function",
                json_profile_string(profile, frame->function), "pid",
                json_whole((double)profile->processes[growth->process].pid), "from_s",
                json_seconds((double)growth->from_ns), "to_s", json_seconds((double)growth->to_ns),
                is_off_heap ? "from_bytes" : "from_words", json_whole(growth->from_words * unit),
                is_off_heap ? "to_bytes" : "to_words", json_whole(growth->to_words * unit),
                is_off_heap ? "error_bytes" : "error_words",
                json_whole(growth->error_words * unit)));
    }
    arrfree(growths);
    return rows;
}

json_t *report_json_memory(const struct analysis *analysis)
{
    return json_pack("{so so so}", "memory", memory_of(analysis), "growing",
                     growth_of(analysis->profile, live_growth(analysis), false), "growing_off_heap",
                     growth_of(analysis->profile, live_off_heap_growth(analysis), true));
}
