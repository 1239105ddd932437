#include "output/json/period.h"

#include "base/containers.h"
#include "output/json/values.h"

static json_t *gc_json(const struct summary *summary)
{
    const struct totals *totals = &summary->totals;
    json_t *pauses =
        json_pack("{so so so}", "p50", json_seconds(summary->pause_p50_ns), "p99",
                  json_seconds(summary->pause_p99_ns), "max", json_seconds(summary->pause_max_ns));
    json_t *gc = json_object();
    json_object_set_new(gc, "cpu_s", json_seconds((double)totals->gc_cpu_ns));
    json_object_set_new(gc, "share_of_cpu", json_number(totals_share_of_cpu(totals)));
    json_object_set_new(gc, "share_of_wall", json_number(totals_share_of_wall(totals)));
    json_object_set_new(gc, "minor_collections", json_whole((double)totals->minor_collections));
    json_object_set_new(gc, "major_cycles", json_whole((double)totals->major_cycles));
    json_object_set_new(gc, "compactions", json_whole((double)totals->compactions));
    json_object_set_new(gc, "phases_s", json_phases(totals->phase_cpu_ns, json_seconds));
    json_object_set_new(gc, "pauses", json_whole((double)summary->pauses));
    json_object_set_new(gc, "pause_s", pauses);
    return gc;
}

static json_t *words_json(const struct summary *summary)
{
    const struct totals *totals = &summary->totals;
    return json_pack("{so so so}", "minor_words",
                     json_whole(summary_words(summary, (double)totals->minor_words)),
                     "direct_major_words",
                     json_whole(summary_words(summary, (double)totals->direct_words)),
                     "promoted_words", json_whole((double)totals->promoted_words));
}

void period_write_json(FILE *out, const struct period_summary *period,
                       const struct profile *profile, size_t first_gap)
{
    const struct summary *summary = &period->summary;
    json_t *gaps = json_array();
    for (size_t i = first_gap; i < arrlenu(profile->gaps); i++)
        json_array_append_new(gaps, json_profile_string(profile, profile->gaps[i].text));

    json_t *line = json_pack("{si}", "schema", 1);
    json_object_set_new(line, "unix_time_s", json_seconds((double)period->unix_ns));
    json_object_set_new(line, "wall_s", json_seconds(period_wall_ns(period)));
    json_object_set_new(line, "cpu_s", json_seconds(period_figure(period, summary->totals.cpu_ns)));
    json_object_set_new(line, "running_processes", json_whole((double)period->processes));
    json_object_set_new(line, "heap_words", json_whole(period_heap_words(period)));
    json_object_set_new(line, "gc", period->is_measured ? gc_json(summary) : json_null());
    json_object_set_new(line, "totals", period->is_measured ? words_json(summary) : json_null());
    json_object_set_new(line, "words_wall_s", json_seconds(period_words_wall_ns(period)));
    json_object_set_new(line, "gaps", gaps);
    /* In one write, so that the program's own output cannot split the line. */
    char *text = json_dumps(line, JSON_COMPACT | JSON_REAL_PRECISION(13));
    fprintf(out, "%s\n", text);
    free(text);
    json_decref(line);
}
