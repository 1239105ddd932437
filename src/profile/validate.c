#include "profile/validate.h"

#include "base/containers.h"

static bool is_string(const struct profile *profile, uint64_t index)
{
    return index < arrlenu(profile->strings);
}

static bool is_stack(const struct profile *profile, uint64_t index)
{
    return index < arrlenu(profile->stacks);
}

static bool is_nonempty_stack(const struct profile *profile, uint64_t index)
{
    return index > 0 && is_stack(profile, index);
}

bool session_is_valid(const struct profile *profile, const struct session *session)
{
    return is_string(profile, session->command) && is_string(profile, session->cpu_event);
}

bool frame_is_valid(const struct profile *profile, const struct frame *frame)
{
    return frame->function > 0 && is_string(profile, frame->function) &&
           is_string(profile, frame->file) && frame->kind < FRAME_KIND_COUNT &&
           frame->origin < ORIGIN_COUNT;
}

bool process_is_valid(const struct profile *profile, const struct process *process)
{
    return is_string(profile, process->program) && is_string(profile, process->command) &&
           is_string(profile, process->ocaml_version) && is_string(profile, process->reason) &&
           process->status < PROCESS_STATUS_COUNT && process->end < END_COUNT &&
           process->start_ns <= process->end_ns;
}

static bool root_is_valid(const struct profile *profile, const struct root_name *root)
{
    return root->kind < HOLDER_KIND_COUNT && root->kind != HOLDER_SHARED &&
           is_string(profile, root->module) && is_string(profile, root->function) &&
           is_string(profile, root->file);
}

static bool snapshot_is_valid(const struct profile *profile, const struct interval *interval)
{
    bool ok = arrlen(interval->snapshots) == 1 && interval->snapshots->moment < MOMENT_COUNT;
    arreach (holder, interval->holders) {
        ok &= holder->root_count > 0 && holder->root_count <= HOLDER_NAMED_ROOTS;
        for (int i = 0; i < HOLDER_NAMED_ROOTS; i++)
            ok &= root_is_valid(profile, &holder->roots[i]);
    }
    arreach (held, interval->held)
        ok &= held->holder < arrlenu(interval->holders) && held->kind < HELD_KIND_COUNT &&
              held->parent <= (uint64_t)(held - interval->held) &&
              (!held->parent || interval->held[held->parent - 1].holder == held->holder) &&
              is_string(profile, held->function) && is_string(profile, held->file);
    return ok;
}

bool interval_is_valid(const struct profile *profile, const struct interval *interval)
{
    bool ok = interval->usage.process < arrlenu(profile->processes) &&
              interval->usage.start_ns <= interval->usage.end_ns;
    arreach (domain, interval->domains)
        ok &= domain->domain < PROCESS_MAX_DOMAINS;
    arreach (site, interval->sites)
        ok &= is_nonempty_stack(profile, site->site) && site->domain < PROCESS_MAX_DOMAINS;
    arreach (sample, interval->samples)
        ok &= is_nonempty_stack(profile, sample->stack) &&
              is_nonempty_stack(profile, sample->site) && sample->kind < SAMPLE_KIND_COUNT &&
              sample->fate < FATE_COUNT && sample->shape < SHAPE_COUNT &&
              sample->unit <= sample->weight;
    arreach (live, interval->live)
        ok &= is_nonempty_stack(profile, live->stack);
    arreach (dropped, interval->dropped_fibers)
        ok &= is_nonempty_stack(profile, dropped->stack);
    arreach (pause, interval->pauses)
        ok &= is_stack(profile, pause->stack) && pause->reason < REASON_COUNT &&
              pause->cause <= CAUSE_COUNT && pause->domain < PROCESS_MAX_DOMAINS;
    arreach (trigger, interval->triggers)
        ok &= is_stack(profile, trigger->stack) && trigger->reason < REASON_COUNT;
    arreach (cause, interval->causes)
        ok &= cause->cause < CAUSE_COUNT;
    arreach (clue, interval->clues)
        ok &= is_nonempty_stack(profile, clue->stack) && clue->kind < CLUE_KIND_COUNT;
    arreach (samples, interval->cpu_samples)
        ok &= is_nonempty_stack(profile, samples->stack);
    arreach (event, interval->events)
        ok &= is_string(profile, event->event);
    if (interval->snapshots || interval->holders || interval->held)
        ok &= snapshot_is_valid(profile, interval);
    return ok;
}
