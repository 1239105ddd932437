#include "agent/threads.h"

#include "agent/cpu.h"
#include "agent/domain.h"
#include "agent/link.h"
#include "agent/mapping.h"

#include <errno.h>
#include <pthread.h>

enum { MAX_THREADS = 4096 };

static struct watched_thread *threads; /* MAX_THREADS of them */
static atomic_uint used_count;
static uint32_t session;
static pthread_key_t ending_key;

static THREAD_LOCAL struct watched_thread *volatile current;
static THREAD_LOCAL bool has_ended; /* or found no slot */

struct watched_thread *threads_current(void)
{
    return current;
}

struct watched_thread *threads_after(struct watched_thread *previous)
{
    struct watched_thread *next = previous ? previous + 1 : threads;
    return next < threads + MIN(used_count, MAX_THREADS) ? next : NULL;
}

static void close_counters(struct watched_thread *thread)
{
    for (size_t event = 0; event < MAX_EVENTS; event++)
        counter_close(&thread->counters[event]);
}

static void on_thread_end(void *slot)
{
    struct watched_thread *thread = slot;
    int saved_errno = errno;
    current = NULL;
    has_ended = true;
    cpu_release_thread(thread);
    close_counters(thread);
    thread->is_taken = false;
    errno = saved_errno;
}

static struct watched_thread *take_slot(void)
{
    for (unsigned i = 0; i < MAX_THREADS; i++) {
        if (atomic_exchange(&threads[i].is_taken, true))
            continue;
        for (unsigned used = used_count; used <= i;)
            if (atomic_compare_exchange_weak(&used_count, &used, i + 1))
                break;
        return &threads[i];
    }
    return NULL;
}

static void adopt(struct domain *domain, int activity)
{
    struct watched_thread *thread = current ? current : take_slot();
    if (!thread) {
        has_ended = true;
        link_report_note("threads past the limit of %d at once have no CPU samples or events",
                         MAX_THREADS);
        return;
    }
    thread->session = session;
    thread->domain = domain;
    thread->activity = CPU_IN_PROGRAM;
    current = thread;
    pthread_setspecific(ending_key, thread);

    const struct cpu_settings *settings = &agent.settings.cpu;
    for (uint32_t event = 0; event < settings->event_count; event++)
        if (!counter_open(&thread->counters[event], event_attributes(&settings->events[event])))
            link_report_note("the events of a thread's collections count as the program's, since "
                             "it could not open a counter: %m");
    cpu_adopt_thread(thread, activity != CPU_IN_PROGRAM);
    if (!agent.watches_threads) /* another thread has just stood down */
        close_counters(thread);
}

static void book_events(struct watched_thread *thread, struct domain *domain)
{
    for (uint32_t event = 0; event < agent.settings.cpu.event_count; event++) {
        struct counter *counter = &thread->counters[event];
        struct event_reading now, *before = &thread->at_last_edge[event];
        if (!counter_read(counter, &now)) {
            if (counter->descriptor && agent.watches_threads)
                link_report_note("it closed gcblame's counters, so the events of later "
                                 "collections count as the program's");
            counter_close(counter);
            continue;
        }
        if (thread->activity < PHASE_COUNT) {
            struct event_reading *sum = &domain->shared->cpu.by_phase[event][thread->activity];
            sum->count += now.count - before->count;
            sum->enabled_ns += now.enabled_ns - before->enabled_ns;
            sum->running_ns += now.running_ns - before->running_ns;
        }
        *before = now;
    }
}

void threads_note_activity(struct domain *domain, int activity)
{
    int saved_errno = errno;
    if ((!current || current->session != session) && !has_ended)
        adopt(domain, activity);
    struct watched_thread *thread = current;
    if (thread) {
        thread->domain = domain;
        if (thread->activity != activity)
            book_events(thread, domain);
        if (thread->activity == CPU_IN_PROGRAM && activity != CPU_IN_PROGRAM)
            cpu_check_signal(domain);
        thread->activity = activity;
    }
    errno = saved_errno;
}

void threads_start(void)
{
    const struct cpu_settings *settings = &agent.settings.cpu;
    bool is_sampled = agent.counts_lines && settings->hz;
    if (!is_sampled && !settings->event_count)
        return;
    if (!threads && !(threads = mapping_zeroed(MAX_THREADS * sizeof *threads))) {
        link_report_note("there was no memory left for CPU samples or events");
        return;
    }
    if (session++ == 0)
        pthread_key_create(&ending_key, on_thread_end);
    if (settings->event_count)
        counters_share_totals();
    if (is_sampled)
        cpu_start();
    agent.watches_threads = true;
}

void threads_stop(void)
{
    if (!atomic_exchange(&agent.watches_threads, false))
        return;
    int saved_errno = errno;
    cpu_stop();
    for (struct watched_thread *thread = NULL; (thread = threads_after(thread));)
        close_counters(thread);
    errno = saved_errno;
}

void threads_restart_after_fork(void)
{
    for (struct watched_thread *thread = NULL; (thread = threads_after(thread));) {
        thread->timer = 0; /* a child inherits none */
        thread->is_taken = thread == current;
    }
    threads_stop();
    struct domain *domain = domain_current();
    if (agent.is_active)
        threads_start();
    if (domain && agent.watches_threads)
        threads_note_activity(domain, CPU_IN_PROGRAM);
}
