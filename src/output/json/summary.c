#include "output/json/summary.h"

#include "base/containers.h"
#include "output/json/values.h"

#include <math.h>

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_whole((double)count));
}

static void set_seconds(json_t *object, const char *key, uint64_t ns)
{
    json_object_set_new(object, key, json_seconds((double)ns));
}

static void set_words(json_t *object, const char *key, const struct summary *summary,
                      uint64_t words)
{
    json_object_set_new(object, key, json_whole(summary_words(summary, (double)words)));
}

static json_t *gc_of(const struct totals *totals)
{
    json_t *gc = json_object();
    set_seconds(gc, "cpu_s", totals->gc_cpu_ns);
    json_object_set_new(gc, "share_of_cpu", json_number(totals_share_of_cpu(totals)));
    json_object_set_new(gc, "share_of_wall", json_number(totals_share_of_wall(totals)));
    set_count(gc, "minor_collections", totals->minor_collections);
    set_count(gc, "major_slices", totals->major_slices);
    set_count(gc, "major_cycles", totals->major_cycles);
    set_count(gc, "compactions", totals->compactions);
    json_object_set_new(gc, "phases_s", json_phases(totals->phase_cpu_ns, json_seconds));
    json_t *causes = json_object();
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        json_object_set_new(causes, gc_cause_name(cause),
                            json_seconds(totals_cause_ns(totals, cause)));
    json_object_set_new(gc, "causes_s", causes);
    return gc;
}

static json_t *words_of(const struct totals *totals, const struct summary *summary)
{
    double lines = summary->has_lines ? 0 : NAN;
    double reconciled = summary->is_whole ? lines : NAN;
    double minor = (double)totals->minor_words - (double)totals->traced_minor_words;
    double major = (double)totals->direct_words - (double)totals->traced_direct_words;
    json_t *words = json_object();
    set_words(words, "minor_words", summary, totals->minor_words);
    set_words(words, "direct_major_words", summary, totals->direct_words);
    set_count(words, "promoted_words", totals->promoted_words);
    json_object_set_new(words, "unattributed_minor_words",
                        json_whole(summary->is_sampled ? NAN : minor + reconciled));
    json_object_set_new(words, "unattributed_major_words", json_whole(major + reconciled));
    json_object_set_new(words, "off_heap_bytes",
                        json_whole((double)totals->off_heap_bytes + lines));
    json_object_set_new(
        words, "heap_peak_words",
        json_whole(totals->heap_peak_words ? (double)totals->heap_peak_words : NAN));
    json_object_set_new(words, "short_lived_share_of_promoted",
                        json_number(totals_short_lived_share(totals)));
    json_object_set_new(words, "probes",
                        json_whole(summary->is_sampled ? (double)totals->probes : NAN));
    json_object_set_new(words, "samples", json_whole((double)totals->samples + lines));
    json_object_set_new(words, "cpu_samples",
                        json_whole(totals->cpu_samples ? (double)totals->cpu_samples : NAN));
    return words;
}

static json_t *reasons_of(const struct summary *summary)
{
    json_t *reasons = json_array();
    for (int reason = 0; reason < REASON_COUNT; reason++) {
        const struct trigger *sum = &summary->by_reason[reason];
        if (!sum->pauses && !phases_total(sum->phase_cpu_ns))
            continue;
        json_t *row = json_pack("{ss}", "reason", gc_reason_name(reason));
        set_count(row, "pauses", sum->pauses);
        set_count(row, "minor_collections", sum->minor_collections);
        set_count(row, "major_slices", sum->major_slices);
        set_seconds(row, "cpu_s", phases_total(sum->phase_cpu_ns));
        set_seconds(row, "wall_s", sum->wall_ns);
        json_array_append_new(reasons, row);
    }
    return reasons;
}

static json_t *domains_of(const struct summary *summary)
{
    json_t *domains = json_array();
    arreach (domain, summary->domains) {
        json_t *row = json_object();
        set_count(row, "domain", domain->domain);
        set_words(row, "minor_words", summary, domain->minor_words);
        set_words(row, "direct_major_words", summary, domain->direct_words);
        set_count(row, "promoted_words", domain->promoted_words);
        set_seconds(row, "gc_cpu_s", phases_total(domain->phase_cpu_ns));
        json_object_set_new(row, "phases_s", json_phases(domain->phase_cpu_ns, json_seconds));
        set_seconds(row, "stopped_s", domain->stopped_ns);
        json_array_append_new(domains, row);
    }
    return domains;
}

static json_t *programs_of(const struct summary *summary, const struct profile *profile)
{
    json_t *programs = json_array();
    arreach (program, summary->programs) {
        json_t *row = json_pack("{ss}", "program", profile->strings[program->program]);
        set_count(row, "processes", program->totals.processes);
        set_seconds(row, "cpu_s", program->totals.cpu_ns);
        json_object_set_new(row, "gc", gc_of(&program->totals));
        json_object_set_new(row, "totals", words_of(&program->totals, summary));
        json_array_append_new(programs, row);
    }
    return programs;
}

static json_t *events_of(const struct summary *summary, const struct profile *profile)
{
    json_t *events = json_array();
    arreach (event, summary->events) {
        uint64_t in_gc = phases_total(event->by_phase);
        json_t *row = json_pack("{ss sb}", "event", profile->strings[event->event], "is_scaled",
                                event->is_scaled != 0);
        set_count(row, "total", event->total);
        set_count(row, "gc", in_gc);
        json_object_set_new(row, "share_in_gc",
                            json_number(share_of((double)in_gc, (double)event->total)));
        json_object_set_new(row, "phases", json_phases(event->by_phase, json_whole));
        json_array_append_new(events, row);
    }
    return events;
}

/* With no process profiled, a 0 would claim a measurement. */
static void blank_numbers(json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (json_is_number(value))
            json_object_set_new(object, key, json_null());
    }
}

json_t *report_json_summary(const struct summary *summary, const struct profile *profile)
{
    const struct totals *totals = &summary->totals;
    json_t *gc = gc_of(totals);
    set_count(gc, "pauses", summary->pauses);
    json_object_set_new(gc, "pause_s",
                        json_pack("{so so so}", "p50", json_seconds(summary->pause_p50_ns), "p99",
                                  json_seconds(summary->pause_p99_ns), "max",
                                  json_seconds(summary->pause_max_ns)));
    json_object_set_new(gc, "reasons", reasons_of(summary));

    json_t *root = json_object();
    json_object_set_new(root, "mode",
                        totals->processes ? json_string(summary_mode(summary)) : json_null());
    set_seconds(root, "cpu_s", totals->cpu_ns);
    set_seconds(root, "finaliser_cpu_s", totals->finaliser_cpu_ns);
    set_seconds(root, "agent_cpu_s", totals->agent_cpu_ns);
    set_seconds(root, "from_s", summary->from_ns);
    set_seconds(root, "to_s", summary->to_ns);
    json_object_set_new(root, "from_time", json_wall_clock(profile, summary->from_ns));
    json_object_set_new(root, "to_time", json_wall_clock(profile, summary->to_ns));
    json_object_set_new(root, "gc", gc);
    json_object_set_new(root, "totals", words_of(totals, summary));
    if (!totals->processes) {
        blank_numbers(root);
        blank_numbers(gc);
        blank_numbers(json_object_get(gc, "phases_s"));
        blank_numbers(json_object_get(root, "totals"));
    }
    json_object_set_new(root, "wall_s", json_seconds(summary_wall_ns(summary, profile)));
    json_object_set_new(root, "domains", domains_of(summary));
    json_object_set_new(root, "programs", programs_of(summary, profile));
    json_object_set_new(root, "events", events_of(summary, profile));
    return root;
}
