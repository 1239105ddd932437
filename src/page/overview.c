#include "page/overview.h"

#include "analysis/callers.h"
#include "analysis/names.h"
#include "analysis/pauses.h"
#include "base/containers.h"
#include "output/findings/findings.h"
#include "output/findings/memory.h"
#include "output/folding.h"
#include "output/memory_labels.h"
#include "output/notes.h"
#include "page/metrics.h"
#include "page/reply.h"
#include "page/timeline.h"

#include <math.h>

enum { LONGEST_PAUSES = 200 };

static void reply_totals(const struct summary *summary, const struct totals *totals)
{
    reply_count("processes", totals->processes);
    reply_count("cpuNs", totals->cpu_ns);
    reply_count("gcNs", totals->gc_cpu_ns);
    reply_count("finaliserNs", totals->finaliser_cpu_ns);
    reply_count("stoppedNs", totals->stopped_ns);
    reply_number("shareOfCpu", totals_share_of_cpu(totals));
    reply_number("shareOfWall", totals_share_of_wall(totals));
    page_reply_phases(totals);
    reply_count("minorCollections", totals->minor_collections);
    reply_count("majorCycles", totals->major_cycles);
    reply_count("compactions", totals->compactions);
    reply_number("words", summary_words(summary, totals_words(totals)));
    reply_count("directWords", totals->direct_words);
    reply_count("promotedWords", totals->promoted_words);
    reply_number("heapPeakBytes",
                 totals->heap_peak_words ? (double)totals->heap_peak_words * WORD_BYTES : NAN);
}

static void reply_programs(const struct analysis *analysis)
{
    reply_list("programs");
    arreach (program, analysis->summary.programs) {
        reply_object(NULL);
        reply_text("name", analysis->profile->strings[program->program]);
        reply_totals(&analysis->summary, &program->totals);
        reply_end();
    }
    reply_end();
}

static void reply_domains(const struct summary *summary)
{
    reply_list("domains");
    arreach (domain, summary->domains) {
        reply_object(NULL);
        reply_count("number", domain->domain);
        reply_number("words", summary_words(summary, (double)domain->minor_words +
                                                         (double)domain->direct_words));
        reply_count("promotedWords", domain->promoted_words);
        reply_count("gcNs", phases_total(domain->phase_cpu_ns));
        reply_count("syncNs", domain->phase_cpu_ns[PHASE_SYNC]);
        reply_count("stoppedNs", domain->stopped_ns);
        reply_end();
    }
    reply_end();
}

static void reply_pauses(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct callers callers;
    callers_init(&callers, profile, &analysis->selection);
    struct long_pause *pauses = pauses_longest(analysis, LONGEST_PAUSES);
    reply_list("pauses");
    arreach (entry, pauses) {
        const struct process *process = &profile->processes[entry->process];
        const struct frame *frame =
            profile_top_frame(profile, callers_find(&callers, entry->pause->stack).stack);
        reply_object(NULL);
        page_reply_pause(entry->pause);
        reply_count("domain", entry->pause->domain);
        reply_text("reason", gc_reason_name(entry->pause->reason));
        reply_text("program", name_of_file(profile->strings[process->program]));
        reply_count("pid", process->pid);
        reply_text("name", profile->strings[frame->function]);
        reply_text("file", profile->strings[frame->file]);
        reply_count("line", frame->line);
        reply_end();
    }
    reply_end();
    arrfree(pauses);
    callers_free(&callers);
}

static void reply_findings(const struct finding *findings)
{
    reply_list("findings");
    for (size_t i = 0; i < arrlenu(findings) && i < MAX_SHOWN_FINDINGS; i++) {
        const struct finding *finding = &findings[i];
        reply_object(NULL);
        reply_made_text("text", finding_text(finding, '\n'));
        reply_text("name", finding->place.function);
        reply_text("file", finding->place.file);
        reply_count("line", finding->place.line);
        reply_end();
    }
    reply_end();
}

static void reply_notes(const struct analysis *analysis, const struct finding *findings)
{
    char **notes = notes_missing(analysis);
    struct unexplained_growth growth = find_growth_beyond(analysis, findings);
    char *growth_note = memory_growth_note(analysis, &growth);
    if (growth_note)
        arrput(notes, growth_note);
    reply_made_text("moreSamples", notes_more_samples(analysis));
    reply_list("notes");
    arreach (note, notes)
        reply_text(NULL, *note);
    reply_end();
    notes_free(notes);
}

static void reply_blame(const struct analysis *analysis)
{
    const struct totals *totals = &analysis->summary.totals;
    struct cost unblamed = {.value[METRIC_GC_NS] = analysis->unblamed_gc_ns};
    reply_number("unblamedShare", analysis->is_stack_in_focus
                                      ? NAN
                                      : analysis_share(analysis, &unblamed, METRIC_GC_NS));
    reply_number("blamedShare", analysis_share(analysis, &analysis->focused, METRIC_GC_NS));
    reply_made_text("folding", folding_note(analysis));
    reply_number("samples", analysis->focused.value[METRIC_SAMPLES]);
    reply_count("tracedWords", totals->traced_minor_words + totals->traced_direct_words);
    reply_list("metrics");
    for (const struct page_metric *shown = page_metrics; shown->name; shown++)
        if (analysis_measures(analysis, shown->metric))
            reply_text(NULL, shown->name);
    reply_end();
}

void page_reply_overview(const struct analysis *analysis, const struct groups *callers)
{
    const struct summary *summary = &analysis->summary;
    reply_count("fromNs", analysis->selection.from_ns);
    reply_count("toNs", analysis->selection.to_ns);
    reply_number("wallNs", summary_wall_ns(summary, analysis->profile));
    reply_flag("isWholeRecording", summary->is_whole);
    reply_flag("hasLines", summary->has_lines);
    reply_flag("isSampled", summary->is_sampled);
    reply_number("medianPauseNs", summary->pause_p50_ns);
    reply_number("p99PauseNs", summary->pause_p99_ns);
    reply_number("longestPauseNs", summary->pause_max_ns);
    struct memory_summary memory = memory_summarise(analysis->profile, analysis->intervals);
    reply_made_text("memory",
                    label_memory_peak(analysis->profile, &memory, summary->totals.processes > 1));
    reply_totals(summary, &summary->totals);
    reply_blame(analysis);
    struct finding *findings = findings_find_among(analysis, callers);
    reply_findings(findings);
    reply_notes(analysis, findings);
    arrfree(findings);
    reply_programs(analysis);
    reply_domains(summary);
    reply_pauses(analysis);
}
