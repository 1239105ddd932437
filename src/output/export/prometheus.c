#include "output/export/prometheus.h"

#include "analysis/cost.h"
#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* The upper bounds of all buckets but the last, which has none. */
static const uint64_t pause_bounds_us[METRICS_PAUSE_BUCKETS - 1] = {
    10,    25,    50,     100,    250,    500,     1000,    2500,    5000,    10000,
    25000, 50000, 100000, 250000, 500000, 1000000, 2500000, 5000000, 10000000};

void metrics_add_pauses(struct metrics *metrics, const struct interval *interval)
{
    arreach (bucket, interval->pause_buckets) {
        size_t at = 0;
        while (at < COUNT_OF(pause_bounds_us) && bucket->floor_ns >= pause_bounds_us[at] * 1000)
            at++;
        metrics->pauses_by_length[at] += bucket->pauses;
    }
    arreach (trigger, interval->triggers) {
        if (trigger->reason == REASON_OTHER_DOMAIN)
            continue;
        metrics->pauses_by_reason[trigger->reason] += trigger->pauses;
        metrics->pause_wall_ns += trigger->wall_ns;
    }
}

static void describe(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP gcblame_%s %s\n# TYPE gcblame_%s %s\n", name, help, name, type);
}

static void write_count(FILE *out, const char *name, const char *type, const char *help,
                        uint64_t count)
{
    describe(out, name, type, help);
    fprintf(out, "gcblame_%s %lu\n", name, count);
}

static void end_with_seconds(FILE *out, uint64_t ns)
{
    fprintf(out, " %llu.%09llu\n", ns / NS_PER_S, ns % NS_PER_S);
}

static void write_seconds(FILE *out, const char *name, const char *help, uint64_t ns)
{
    describe(out, name, "counter", help);
    fprintf(out, "gcblame_%s", name);
    end_with_seconds(out, ns);
}

/* A profile's strings are UTF-8 without newlines already. */
static void write_label(FILE *out, const char *name, const char *value)
{
    fprintf(out, ",%s=\"", name);
    for (; *value; value++)
        fprintf(out, *value == '"' || *value == '\\' ? "\\%c" : "%c", *value);
    fputc('"', out);
}

static void write_info(FILE *out, const struct profile *profile, const struct process *process)
{
    describe(out, "info", "gauge", "The version of gcblame, and what it watches. Always 1.");
    fputs("gcblame_info{version=\"" GCBLAME_VERSION "\"", out);
    if (process) {
        write_label(out, "program", name_of_file(profile->strings[process->program]));
        write_label(out, "ocaml_version", profile->strings[process->ocaml_version]);
    }
    fputs("} 1\n", out);
}

static void write_times(FILE *out, const struct totals *totals)
{
    write_seconds(out, "process_cpu_seconds_total",
                  "User and system CPU time of the OCaml processes, less the agent's.",
                  totals->cpu_ns);
    describe(out, "gc_cpu_seconds_total", "counter", "CPU time in the garbage collector.");
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        fprintf(out, "gcblame_gc_cpu_seconds_total{phase=\"%s\"}", gc_phase_name(phase));
        end_with_seconds(out, totals->phase_cpu_ns[phase]);
    }
    write_seconds(out, "finaliser_cpu_seconds_total",
                  "CPU time in OCaml finalisers, which is not GC time.", totals->finaliser_cpu_ns);
    write_seconds(out, "agent_cpu_seconds_total",
                  "CPU time that gcblame's agent spent starting, sampling and following blocks.",
                  totals->agent_cpu_ns);
}

static void write_work(FILE *out, const struct totals *totals)
{
    describe(out, "allocated_words_total", "counter",
             "Words of 8 bytes allocated in each heap, with headers and without promotions.");
    fprintf(out, "gcblame_allocated_words_total{heap=\"minor\"} %lu\n", totals->minor_words);
    fprintf(out, "gcblame_allocated_words_total{heap=\"major\"} %lu\n", totals->direct_words);
    write_count(out, "promoted_words_total", "counter",
                "Words copied from the minor heap to the major heap.", totals->promoted_words);
    write_count(out, "minor_collections_total", "counter", "Minor collections.",
                totals->minor_collections);
    write_count(out, "major_cycles_total", "counter", "Finished cycles of the major collector.",
                totals->major_cycles);
    write_count(out, "compactions_total", "counter", "Compactions of the major heap.",
                totals->compactions);
}

static void write_pauses(FILE *out, const struct metrics *metrics)
{
    describe(out, "gc_pause_seconds", "histogram", "Wall time of each entry into the collector.");
    uint64_t pauses = 0;
    for (size_t i = 0; i < COUNT_OF(pause_bounds_us); i++) {
        pauses += metrics->pauses_by_length[i];
        fprintf(out, "gcblame_gc_pause_seconds_bucket{le=\"%g\"} %lu\n",
                (double)pause_bounds_us[i] / 1e6, pauses);
    }
    pauses += metrics->pauses_by_length[COUNT_OF(pause_bounds_us)];
    fprintf(out, "gcblame_gc_pause_seconds_bucket{le=\"+Inf\"} %lu\n", pauses);
    fputs("gcblame_gc_pause_seconds_sum", out);
    end_with_seconds(out, metrics->pause_wall_ns);
    fprintf(out, "gcblame_gc_pause_seconds_count %lu\n", pauses);

    describe(out, "gc_triggers_total", "counter", "Pauses, by what set them off.");
    for (int reason = 0; reason < REASON_COUNT; reason++)
        if (reason != REASON_OTHER_DOMAIN)
            fprintf(out, "gcblame_gc_triggers_total{reason=\"%s\"} %lu\n", gc_reason_name(reason),
                    metrics->pauses_by_reason[reason]);
}

/* What was not measured is left out. */
static void write_bytes(FILE *out, const char *name, const char *help, double bytes)
{
    if (!isnan(bytes))
        write_count(out, name, "gauge", help, (uint64_t)bytes);
}

static void write_memory(FILE *out, const struct memory_account *memory)
{
    write_bytes(out, "resident_bytes", "Resident memory of the OCaml processes.",
                memory->resident_bytes);
    write_bytes(out, "major_heap_bytes", "Size of the major heap, free space included.",
                memory->major_heap_bytes);
    write_bytes(out, "live_bytes", "Live data at the last major cycle (estimate).",
                memory->live_bytes);
    write_bytes(out, "off_heap_live_bytes",
                "What live custom blocks made while watched hold outside the heap (estimate).",
                memory->off_heap_live_bytes);
    write_bytes(out, "all_minor_heaps_bytes", "Size of the minor heaps of all domains.",
                memory->minor_heap_bytes);
    write_bytes(out, "stack_bytes", "The stack that each domain is running.", memory->stack_bytes);
    write_bytes(out, "other_resident_bytes",
                "Resident memory that is in none of the heaps, off-heap or stacks.",
                memory->other_bytes);
}

static void write_parameters(FILE *out, const struct gc_parameters *parameters)
{
    if (parameters->minor_heap_words != PARAMETER_ABSENT)
        write_count(out, "minor_heap_bytes", "gauge",
                    "Size of one domain's minor heap: s in OCAMLRUNPARAM.",
                    parameters->minor_heap_words * WORD_BYTES);
    if (parameters->space_overhead != PARAMETER_ABSENT) {
        describe(out, "space_overhead_ratio", "gauge",
                 "Waste that the major collector aims for, over live data: o in OCAMLRUNPARAM.");
        fprintf(out, "gcblame_space_overhead_ratio %g\n", (double)parameters->space_overhead / 100);
    }
}

void metrics_write(FILE *out, const struct metrics *metrics, const struct profile *profile,
                   const struct process *process)
{
    write_info(out, profile, process);
    write_count(out, "processes", "gauge", "OCaml processes being watched.", metrics->processes);
    write_count(out, "gaps_total", "counter",
                "Warnings of something lost or not measured. gcblame prints each one.",
                metrics->earlier_gaps + arrlenu(profile->gaps));
    if (!process)
        return;
    write_times(out, &metrics->totals);
    write_work(out, &metrics->totals);
    write_pauses(out, metrics);
    write_memory(out, &metrics->memory);
    write_parameters(out, &process->parameters);
}
