#include "output/reading.h"

#include "base/containers.h"
#include "base/macros.h"
#include "output/json_values.h"
#include "output/view.h"

#include <math.h>
#include <time.h>

#define LINE_FORMAT "%8s %5s %5s %5s %5s %5s %5s %7s %8s %6s %6s %7s %7s %7s\n"

void reading_write_heading(FILE *out)
{
    fprintf(out, LINE_FORMAT, "time", "cpu", "gc", "minor", "mark", "sweep", "other", "alloc/s",
            "promoted", "minors", "majors", "heap", "p99", "longest");
}

/* NAN unless it was measured. */
static double measured(const struct reading *reading, uint64_t figure)
{
    return reading->is_measured ? (double)figure : NAN;
}

static double wall_ns(const struct reading *reading)
{
    return measured(reading, reading->summary.to_ns - reading->summary.from_ns);
}

static double heap_words(const struct reading *reading)
{
    return reading->heap_words ? (double)reading->heap_words : NAN;
}

static struct figure phases_share(const struct totals *totals, int first, int last)
{
    double share = 0;
    for (int phase = first; phase <= last; phase++)
        share += totals_phase_share_of_cpu(totals, phase);
    return figure_percent(share);
}

void reading_write_text(FILE *out, const struct reading *reading)
{
    const struct totals *totals = &reading->summary.totals;
    char clock[16];
    time_t seconds = (time_t)(reading->unix_ns / NS_PER_S);
    strftime(clock, sizeof clock, "%T", localtime_r(&seconds, &(struct tm){0}));
    double words = (double)(totals->minor_words + totals->direct_words);
    fprintf(out, LINE_FORMAT, clock, figure_percent((double)totals->cpu_ns / wall_ns(reading)).text,
            figure_percent(totals_share_of_cpu(totals)).text,
            phases_share(totals, PHASE_MINOR, PHASE_MINOR).text,
            phases_share(totals, PHASE_MARK, PHASE_MARK).text,
            phases_share(totals, PHASE_SWEEP, PHASE_SWEEP).text,
            phases_share(totals, PHASE_COMPACT, PHASE_OTHER).text,
            figure_bytes(words * WORD_BYTES * NS_PER_S / wall_ns(reading)).text,
            figure_percent(share_of((double)totals->promoted_words, words)).text,
            figure_count(measured(reading, totals->minor_collections)).text,
            figure_count(measured(reading, totals->major_cycles)).text,
            figure_bytes(heap_words(reading) * WORD_BYTES).text,
            figure_duration(reading->summary.pause_p99_ns).text,
            figure_duration(reading->summary.pause_max_ns).text);
}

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

static json_t *words_json(const struct totals *totals)
{
    return json_pack("{so so so}", "minor_words", json_whole((double)totals->minor_words),
                     "direct_major_words", json_whole((double)totals->direct_words),
                     "promoted_words", json_whole((double)totals->promoted_words));
}

void reading_write_json(FILE *out, const struct reading *reading, const struct profile *profile,
                        size_t first_gap)
{
    const struct summary *summary = &reading->summary;
    json_t *gaps = json_array();
    for (size_t i = first_gap; i < arrlenu(profile->gaps); i++)
        json_array_append_new(gaps, json_profile_string(profile, profile->gaps[i].text));

    json_t *line = json_pack("{si}", "schema", 1);
    json_object_set_new(line, "unix_time_s", json_seconds((double)reading->unix_ns));
    json_object_set_new(line, "wall_s", json_seconds(wall_ns(reading)));
    json_object_set_new(line, "cpu_s", json_seconds(measured(reading, summary->totals.cpu_ns)));
    json_object_set_new(line, "running_processes", json_whole((double)reading->processes));
    json_object_set_new(line, "heap_words", json_whole(heap_words(reading)));
    json_object_set_new(line, "gc", reading->is_measured ? gc_json(summary) : json_null());
    json_object_set_new(line, "totals",
                        reading->is_measured ? words_json(&summary->totals) : json_null());
    json_object_set_new(line, "gaps", gaps);
    /* In one write, so that the program's own output cannot split the line. */
    char *text = json_dumps(line, JSON_COMPACT | JSON_REAL_PRECISION(13));
    fprintf(out, "%s\n", text);
    free(text);
    json_decref(line);
}
