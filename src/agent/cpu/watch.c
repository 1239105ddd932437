#include "agent/cpu/watch.h"

#include "agent/cpu/timers.h"
#include "agent/session/link.h"

static atomic_bool is_watching;
static uint32_t generation; /* one for each process and recorder */

static THREAD_LOCAL bool has_ended; /* or found no slot */

static void close_counters(struct watched_thread *thread)
{
    for (size_t event = 0; event < MAX_EVENTS; event++)
        perf_counter_close(&thread->counters[event]);
}

static void on_thread_end(void *slot)
{
    struct watched_thread *thread = slot;
    threads_set_current(NULL);
    has_ended = true;
    timers_release_thread(thread);
    close_counters(thread);
    thread->is_taken = false;
}

static void adopt(struct domain *domain, int activity)
{
    struct watched_thread *thread = threads_current() ? threads_current() : threads_take_slot();
    if (!thread) {
        has_ended = true;
        link_report_note("threads past the limit of %d at once have no CPU samples or events",
                         MAX_WATCHED_THREADS);
        return;
    }
    thread->generation = generation;
    thread->domain = domain;
    thread->activity = CPU_IN_PROGRAM;
    threads_set_current(thread);
    host_on_thread_end(thread);

    const struct cpu_settings *settings = &session_settings()->cpu;
    for (uint32_t event = 0; event < settings->event_count; event++)
        if (!perf_counter_open(&thread->counters[event],
                               event_attributes(&settings->events[event])))
            link_send_error(MESSAGE_NOTE, "the events of a thread's collections count as the "
                                          "program's, since it could not open a counter");
    timers_adopt_thread(thread, activity != CPU_IN_PROGRAM);
    if (!is_watching) /* another thread has just stood down */
        close_counters(thread);
}

static void book_events(struct watched_thread *thread, struct domain *domain)
{
    for (uint32_t event = 0; event < session_settings()->cpu.event_count; event++) {
        struct perf_counter *counter = &thread->counters[event];
        struct event_value now, *before = &thread->at_last_edge[event];
        if (!perf_counter_read(counter, &now)) {
            if (counter->descriptor && is_watching)
                link_report_note("it closed gcblame's counters, so the events of later "
                                 "collections count as the program's");
            perf_counter_close(counter);
            continue;
        }
        if (thread->activity < PHASE_COUNT) {
            struct event_value *sum = &domain->shared->cpu.by_phase[event][thread->activity];
            sum->count += now.count - before->count;
            sum->enabled_ns += now.enabled_ns - before->enabled_ns;
            sum->running_ns += now.running_ns - before->running_ns;
        }
        *before = now;
    }
}

__attribute__((noinline)) static void note_activity(struct domain *domain, int activity)
{
    if ((!threads_current() || threads_current()->generation != generation) && !has_ended)
        adopt(domain, activity);
    struct watched_thread *thread = threads_current();
    if (!thread)
        return;
    thread->domain = domain;
    if (thread->activity != activity)
        book_events(thread, domain);
    if (thread->activity == CPU_IN_PROGRAM && activity != CPU_IN_PROGRAM)
        timers_check_signal();
    thread->activity = activity;
}

void watch_note_activity(struct domain *domain, int activity)
{
    if (is_watching)
        note_activity(domain, activity);
}

void watch_start(void)
{
    const struct cpu_settings *settings = &session_settings()->cpu;
    bool is_sampled = session_counts_lines() && settings->hz;
    if (!is_sampled && !settings->event_count)
        return;
    if (!threads_prepare() || !host_prepare_thread_ends(on_thread_end)) {
        link_send_error(MESSAGE_NOTE,
                        "it has no CPU samples or events, for want of memory or of a thread key");
        return;
    }
    generation++;
    if (settings->event_count)
        perf_counters_share_totals();
    if (is_sampled)
        timers_start();
    is_watching = true;
}

void watch_stop(void)
{
    if (!atomic_exchange(&is_watching, false))
        return;
    timers_stop();
    for (struct watched_thread *thread = NULL; (thread = threads_after(thread));)
        close_counters(thread);
}

void watch_restart_after_fork(void)
{
    for (struct watched_thread *thread = NULL; (thread = threads_after(thread));) {
        thread->timer = 0; /* a child inherits none */
        thread->is_taken = thread == threads_current();
    }
    watch_stop();
    struct domain *domain = domain_current();
    if (session_is_active())
        watch_start();
    if (domain)
        watch_note_activity(domain, CPU_IN_PROGRAM);
}
