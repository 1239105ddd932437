/* The top of every report: what ran, and what its collector cost. */
#include "output/text/views.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/facts.h"
#include "output/memory_labels.h"
#include "output/wall_clock.h"

#include <math.h>
#include <string.h>

enum { MAX_TABLE_ROWS = 8, PIPE_COLUMNS = 100 };

/* Items on one line, moving to the next rather than breaking one. */
struct banner {
    FILE *out;
    size_t columns;
    size_t used;
};

static void banner_add(struct banner *banner, char *item)
{
    static const char separator[] = "    ";
    if (*item && banner->used &&
        banner->used + strlen(separator) + strlen(item) > banner->columns) {
        fputc('\n', banner->out);
        banner->used = 0;
    }
    if (*item)
        banner->used += (size_t)fprintf(banner->out, "%s%s", banner->used ? separator : "", item);
    free(item);
}

static char *command_text(const struct view *view)
{
    const struct profile *profile = view->analysis->profile;
    const char *command = profile->strings[profile->session.command];
    size_t length = strlen(command);
    if (view->columns < 8 || length <= view->columns)
        return memory_format("%s", command);
    for (length = view->columns - 2; (command[length] & 0xc0) == 0x80;)
        length--;
    return memory_format("%.*s..", (int)length, command);
}

void view_parameters(const struct view *view)
{
    const struct process *process = facts_main_process(view->analysis);
    if (!process)
        return;
    char *text = facts_parameters(&process->parameters, SIZE_MAX);
    if (*text && arrlen(view->analysis->summary.programs) > 1)
        view_heading(view, "GC parameters of %s: %s",
                     name_of_file(view->analysis->profile->strings[process->program]), text);
    else if (*text)
        view_heading(view, "GC parameters: %s", text);
    free(text);
}

static void print_banner(const struct view *view)
{
    const struct profile *profile = view->analysis->profile;
    const struct summary *summary = &view->analysis->summary;
    const struct totals *totals = &summary->totals;
    const struct process *process = facts_main_process(view->analysis);
    struct banner banner = {view->out, view->columns ? view->columns : PIPE_COLUMNS, 0};
    banner_add(&banner, command_text(view));
    char **facts = facts_of_run(view->analysis);
    arreach (fact, facts)
        banner_add(&banner, *fact);
    arrfree(facts);
    if (process) {
        banner_add(&banner,
                   memory_format("%s CPU, %s wall", figure_duration((double)totals->cpu_ns).text,
                                 figure_duration(summary_wall_ns(summary, profile)).text));
        if (totals->heap_peak_words)
            banner_add(
                &banner,
                memory_format("heap peak %s",
                              figure_bytes((double)totals->heap_peak_words * WORD_BYTES).text));
        banner_add(&banner, facts_main_parameters(view->analysis));
    }
    fputc('\n', view->out);

    if (!summary->is_whole)
        view_print(view, "Only from %.3f s to %.3f s of the recording%s",
                   (double)summary->from_ns / NS_PER_S, (double)summary->to_ns / NS_PER_S,
                   wall_clock_range(profile, summary->from_ns, summary->to_ns).text);
    if (process && selection_names_program(&view->analysis->selection, profile))
        view_print(view, "Only the program %s", profile->strings[process->program]);
}

static void print_gc_time(const struct view *view)
{
    const struct totals *totals = &view->analysis->summary.totals;
    char phases[PHASE_COUNT * 64] = "";
    size_t length = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        double share = totals_phase_share_of_cpu(totals, phase);
        if (share >= (phase <= PHASE_COMPACT ? 1e-12 : 0.0005))
            length += (size_t)snprintf(phases + length, sizeof phases - length, "%s %s %s",
                                       length ? "," : ":", gc_phase_name(phase),
                                       figure_percent(share).text);
    }
    view_heading(view, "GC took %s of CPU (%s)%s", figure_percent(totals_share_of_cpu(totals)).text,
                 figure_duration((double)totals->gc_cpu_ns).text, phases);
}

static void print_collections(const struct view *view)
{
    const struct summary *summary = &view->analysis->summary;
    const struct totals *totals = &summary->totals;
    view_print(
        view, "%s, %s%s%s", figure_plural(totals->minor_collections, "minor collection").text,
        figure_plural(totals->major_cycles, "major cycle").text, totals->compactions ? ", " : "",
        totals->compactions ? figure_plural(totals->compactions, "compaction").text : "");
    if (summary->pauses)
        view_print(view, "Paused for %s of wall time: median %s, p99 %s, longest %s",
                   figure_percent(totals_share_of_wall(totals)).text,
                   figure_duration(summary->pause_p50_ns).text,
                   figure_duration(summary->pause_p99_ns).text,
                   figure_duration(summary->pause_max_ns).text);
    else if (totals->stopped_ns)
        view_print(view, "Paused for %s of wall time, in a pause that ends later",
                   figure_percent(totals_share_of_wall(totals)).text);
    if ((double)totals->finaliser_cpu_ns >= 0.001 * (double)totals->cpu_ns && totals->cpu_ns)
        view_print(
            view, "Finalisers took another %s of CPU (%s)",
            figure_percent(share_of((double)totals->finaliser_cpu_ns, (double)totals->cpu_ns)).text,
            figure_duration((double)totals->finaliser_cpu_ns).text);
}

static void print_words(const struct view *view)
{
    const struct summary *summary = &view->analysis->summary;
    const struct totals *totals = &summary->totals;
    if (!summary->has_words) {
        view_print(view, "Allocation was not measured: words are read at collections, and none "
                         "ended here. gcblame record counts them all the time.");
        return;
    }
    double words = totals_words(totals);
    char promoted[96] = "";
    if (totals->minor_collections && words > 0)
        snprintf(promoted, sizeof promoted, ", %s promoted",
                 figure_percent(share_of((double)totals->promoted_words, words)).text);
    char direct[96] = "";
    if (totals->direct_words)
        snprintf(direct, sizeof direct, ", %s direct to the major heap",
                 figure_percent((double)totals->direct_words / words).text);
    view_print(view, "Allocated %s words (%s)%s%s", figure_rounded(words).text,
               figure_bytes(words * WORD_BYTES).text, promoted, direct);
    if ((double)totals->off_heap_bytes >= 0.01 * words * WORD_BYTES && totals->off_heap_bytes)
        view_print(view, "Custom blocks held another %s outside the heap",
                   figure_bytes((double)totals->off_heap_bytes).text);

    if (!summary->has_lines || !summary->is_whole || words == 0)
        return;
    double traced = (double)totals->traced_minor_words + (double)totals->traced_direct_words;
    if (summary->is_sampled) {
        if (traced < words && totals_probe_scale(totals) == 1 && totals->probes)
            view_print(view, "About %s of the words are traced to their source",
                       figure_percent(traced / words).text);
    } else if (traced == words)
        view_print(view, "Every word is traced to its source");
    else if (traced < words)
        view_print(view, "%.2f%% of the words are traced to their source; %s are not",
                   floor(1e4 * traced / words) / 100, figure_count(words - traced).text);
    else
        view_print(view, "Lines counted %s words more than the runtime's last reading",
                   figure_count(traced - words).text);
}

static void print_memory(const struct view *view)
{
    const struct analysis *analysis = view->analysis;
    struct memory_summary memory = memory_summarise(analysis->profile, analysis->intervals);
    char *text =
        label_memory_peak(analysis->profile, &memory, analysis->summary.totals.processes > 1);
    if (text)
        view_print(view, "%s", text);
    free(text);
}

static void print_events(const struct view *view)
{
    const struct summary *summary = &view->analysis->summary;
    if (!summary->events)
        return;
    struct table table = {0};
    table_add_column(&table, COLUMN_NAME, "event");
    table_add_column(&table, COLUMN_NUMBER, "total");
    table_add_column(&table, COLUMN_NUMBER, "program");
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        table_add_column(&table, COLUMN_NUMBER, gc_phase_name(phase));
    table_add_column(&table, COLUMN_REMARK, "");

    fputc('\n', view->out);
    arreach (event, summary->events) {
        const char *name = view->analysis->profile->strings[event->event];
        double total = (double)event->total;
        double in_gc = share_of((double)phases_total(event->by_phase), total);
        if (event->total)
            view_print(view, "The GC has %s of %s and %s of CPU", figure_percent(in_gc).text, name,
                       figure_percent(totals_share_of_cpu(&summary->totals)).text);
        table_add(&table, name);
        table_add(&table, figure_count(total).text);
        table_add(&table, figure_percent(1 - in_gc).text);
        for (int phase = 0; phase < PHASE_COUNT; phase++)
            table_add(&table,
                      summary->totals.phase_cpu_ns[phase]
                          ? figure_percent(share_of((double)event->by_phase[phase], total)).text
                          : "");
        table_add(&table, event->is_scaled ? "estimated" : "");
    }
    table_finish(&table, view->out, view->columns);
}

static void finish_list(const struct view *view, struct table *table, size_t shown, size_t count)
{
    fputc('\n', view->out);
    table_finish(table, view->out, view->columns);
    if (count > shown)
        view_print(view, "and %zu more; --top 0 shows all", count - shown);
}

static size_t list_length(const struct view *view, size_t count)
{
    return MIN(count, MAX(view->options->top, MAX_TABLE_ROWS));
}

static void print_programs(const struct view *view)
{
    const struct summary *summary = &view->analysis->summary;
    if (arrlen(summary->programs) < 2)
        return;
    static const char *const headings[] = {"processes", "CPU",   "GC",
                                           "of CPU",    "words", "heap peak"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, COLUMN_NUMBER, headings[i]);
    table_add_column(&table, COLUMN_PATH, "program");
    size_t shown = list_length(view, arrlenu(summary->programs));
    for (size_t i = 0; i < shown; i++) {
        const struct totals *totals = &summary->programs[i].totals;
        double peak_bytes = (double)totals->heap_peak_words * WORD_BYTES;
        table_add(&table, figure_count((double)totals->processes).text);
        table_add(&table, figure_duration((double)totals->cpu_ns).text);
        table_add(&table, figure_duration((double)totals->gc_cpu_ns).text);
        table_add(&table, figure_percent(totals_share_of_cpu(totals)).text);
        table_add(&table, figure_rounded(summary_words(summary, totals_words(totals))).text);
        table_add(&table, figure_bytes(peak_bytes > 0 ? peak_bytes : NAN).text);
        table_add(&table, view->analysis->profile->strings[summary->programs[i].program]);
    }
    finish_list(view, &table, shown, arrlenu(summary->programs));
}

static void print_domains(const struct view *view)
{
    const struct domain_usage *domains = view->analysis->summary.domains;
    if (arrlen(domains) < 2)
        return;
    static const char *const headings[] = {"domain", "words",      "it promoted",
                                           "GC",     "of it sync", "stood still"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, COLUMN_NUMBER, headings[i]);
    size_t shown = list_length(view, arrlenu(domains));
    for (const struct domain_usage *domain = domains; domain < domains + shown; domain++) {
        table_add_format(&table, "%lu", domain->domain);
        table_add(&table, figure_rounded(summary_words(&view->analysis->summary,
                                                       (double)domain->minor_words +
                                                           (double)domain->direct_words))
                              .text);
        table_add(&table, figure_rounded((double)domain->promoted_words).text);
        table_add(&table, figure_duration((double)phases_total(domain->phase_cpu_ns)).text);
        table_add(&table, figure_duration((double)domain->phase_cpu_ns[PHASE_SYNC]).text);
        table_add(&table, figure_duration((double)domain->stopped_ns).text);
    }
    finish_list(view, &table, shown, arrlenu(domains));
}

void view_summary(const struct view *view)
{
    const struct totals *totals = &view->analysis->summary.totals;
    print_banner(view);
    if (!totals->processes) {
        view_heading(view, "No process was profiled.");
        return;
    }
    if (totals->gc_cpu_ns || totals->stopped_ns || totals->minor_collections) {
        print_gc_time(view);
        print_collections(view);
    } else {
        view_heading(view, "The GC never ran");
    }
    print_words(view);
    print_memory(view);
    print_events(view);
    print_programs(view);
    print_domains(view);
}
