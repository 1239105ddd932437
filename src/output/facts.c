#include "output/facts.h"

#include "base/containers.h"
#include "base/macros.h"
#include "output/figure.h"

#include <stdio.h>
#include <string.h>

static char *ending_text(const struct profile *profile)
{
    const struct process *launched = NULL;
    arreach (process, profile->processes)
        if (process->is_launched)
            launched = process;
    if (launched && launched->end == END_EXITED)
        return memory_format("exit %lu", launched->end_code);
    if (launched && launched->end == END_SIGNALED) {
        const char *name = sigabbrev_np((int)launched->end_code);
        return name ? memory_format("killed by SIG%s", name)
                    : memory_format("killed by signal %lu", launched->end_code);
    }
    return memory_format("%s", "");
}

const struct process *facts_main_process(const struct analysis *analysis)
{
    const struct process *last = NULL;
    arreach (interval, analysis->intervals) {
        const struct process *process = &analysis->profile->processes[(*interval)->usage.process];
        if (process->program == analysis->summary.programs[0].program)
            last = process;
    }
    return last;
}

/* "OCaml 4.13, 5.3", in the order of their first processes. */
static char *versions_text(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    bool *is_named = memory_zeroed(arrlenu(profile->strings), sizeof *is_named);
    bool is_all_bytecode = true;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    arreach (interval, analysis->intervals) {
        const struct process *process = &profile->processes[(*interval)->usage.process];
        is_all_bytecode &= process->is_bytecode != 0;
        if (process->ocaml_version && !is_named[process->ocaml_version])
            fprintf(out, "%s%s", ftell(out) ? ", " : "OCaml ",
                    profile->strings[process->ocaml_version]);
        is_named[process->ocaml_version] = true;
    }
    if (is_all_bytecode)
        fputs(" bytecode", out);
    fclose(out);
    free(is_named);
    return text;
}

char *facts_parameters(const struct gc_parameters *parameters, size_t count)
{
    const struct {
        char letter;
        uint64_t value;
    } all[] = {
        {'s', parameters->minor_heap_words},   {'o', parameters->space_overhead},
        {'O', parameters->max_overhead},       {'a', parameters->allocation_policy},
        {'i', parameters->heap_increment},     {'M', parameters->custom_major_ratio},
        {'m', parameters->custom_minor_ratio}, {'n', parameters->custom_minor_max_bytes},
    };
    char text[COUNT_OF(all) * 32] = "";
    size_t length = 0;
    for (size_t i = 0; i < MIN(count, COUNT_OF(all)) && parameters->minor_heap_words; i++) {
        uint64_t value = all[i].value;
        if (value == PARAMETER_ABSENT)
            continue;
        int shift = !value || value % (1 << 10) ? 0 : value % (1 << 20) ? 10 : 20;
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%c=%lu%s",
                                   length ? " " : "", all[i].letter, value >> shift,
                                   (const char *[]){"", "k", "M"}[shift / 10]);
    }
    return memory_format("%s", text);
}

char *facts_main_parameters(const struct analysis *analysis)
{
    const struct process *process = facts_main_process(analysis);
    return process ? facts_parameters(&process->parameters, 2) : memory_format("%s", "");
}

char **facts_of_run(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    const struct process *process = facts_main_process(analysis);
    uint64_t processes = analysis->summary.totals.processes;
    char **facts = NULL;
    if (process && process->ocaml_version)
        arrput(facts, versions_text(analysis));
    if (processes > 1)
        arrput(facts, memory_format("%s processes", figure_count((double)processes).text));
    arrput(facts, ending_text(profile));
    return facts;
}
