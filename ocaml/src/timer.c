#include "timer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <time.h>

enum { MAX_DEPTH = 16, STEP_BITS = 3, STEPS = 1 << STEP_BITS, SHORTEST_BITS = 8 };

struct thread_timer {
    unsigned depth;
    enum phase phases[MAX_DEPTH];
    uint64_t changed_ns, changed_cpu_ns; /* when the innermost phase last did */
    uint64_t read_at_ns, read_cpu_ns;
    uint64_t pause_ns;
    bool is_claimed;
    bool is_prolonged;
};

static _Thread_local struct thread_timer thread;

static _Atomic uint64_t phase_cpu_ns[PHASE_COUNT];
static _Atomic uint64_t pauses[PAUSE_BUCKETS];
static _Atomic uint64_t longest_pause_ns;
static uint64_t inherited_cpu_ns;
static _Thread_local uint64_t forked_at_cpu_ns;

static uint64_t read_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t process_cpu_ns(void)
{
    return inherited_cpu_ns + read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static void before_fork(void)
{
    forked_at_cpu_ns = process_cpu_ns();
}

static void in_forked_child(void)
{
    inherited_cpu_ns = forked_at_cpu_ns;
}

void gcblame_timer_start(void)
{
    pthread_atfork(before_fork, NULL, in_forked_child);
}

static unsigned bucket_of(uint64_t wall_ns)
{
    wall_ns = MAX(wall_ns, 1U << SHORTEST_BITS);
    unsigned top_bit = 63 - (unsigned)__builtin_clzll(wall_ns);
    unsigned step = (wall_ns >> (top_bit - STEP_BITS)) % STEPS;
    return MIN((top_bit - SHORTEST_BITS) * STEPS + step, PAUSE_BUCKETS - 1U);
}

uint64_t gcblame_timer_bucket_ns(unsigned bucket)
{
    uint64_t width_ns = 1ULL << (bucket / STEPS + SHORTEST_BITS - STEP_BITS);
    return (STEPS + bucket % STEPS) * width_ns + width_ns / 2;
}

static void count_pause(uint64_t wall_ns)
{
    uint64_t longest_ns = longest_pause_ns;
    while (wall_ns > longest_ns &&
           !atomic_compare_exchange_weak(&longest_pause_ns, &longest_ns, wall_ns))
        continue;
    pauses[bucket_of(wall_ns)]++;
}

static enum phase *innermost(void)
{
    return &thread.phases[MIN(thread.depth, (unsigned)MAX_DEPTH) - 1];
}

/* A thread's CPU clock is a system call. So soon after one, it is taken to keep up with the wall.
 */
static uint64_t thread_cpu_ns(uint64_t now_ns)
{
    const uint64_t fresh_ns = 25000;
    if (now_ns > thread.read_at_ns + fresh_ns) {
        thread.read_cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        thread.read_at_ns = read_clock_ns(CLOCK_MONOTONIC);
    }
    return thread.read_cpu_ns + (now_ns - MIN(now_ns, thread.read_at_ns));
}

static void charge_innermost(void)
{
    uint64_t now_ns = read_clock_ns(CLOCK_MONOTONIC), wall_ns = now_ns - thread.changed_ns;
    uint64_t cpu_ns = thread_cpu_ns(now_ns);
    cpu_ns = MAX(cpu_ns, thread.changed_cpu_ns);
    phase_cpu_ns[*innermost()] += MIN(cpu_ns - thread.changed_cpu_ns, wall_ns);
    thread.pause_ns += wall_ns;
    thread.changed_ns = now_ns;
    thread.changed_cpu_ns = cpu_ns;
}

static void leave_collector(void)
{
    if (!thread.is_prolonged) {
        if (thread.is_claimed)
            count_pause(thread.pause_ns);
        thread.pause_ns = 0;
        thread.is_claimed = false;
    }
}

void gcblame_timer_enter(enum phase phase)
{
    if (thread.depth > 0) {
        charge_innermost();
    } else {
        thread_cpu_ns(read_clock_ns(CLOCK_MONOTONIC)); /* so that a system call comes first */
        thread.changed_ns = read_clock_ns(CLOCK_MONOTONIC);
        thread.changed_cpu_ns = thread_cpu_ns(thread.changed_ns);
    }
    thread.depth++;
    *innermost() = phase;
}

void gcblame_timer_leave(void)
{
    if (thread.depth == 0)
        return; /* another library replaced a begin hook without chaining it */
    charge_innermost();
    thread.depth--;
    if (thread.depth == 0)
        leave_collector();
    thread.is_prolonged = false;
}

bool gcblame_timer_is_inside(void)
{
    return thread.depth > 0;
}

void gcblame_timer_switch(enum phase phase)
{
    if (thread.depth > 0)
        charge_innermost();
    gcblame_timer_relabel(phase);
}

void gcblame_timer_relabel(enum phase phase)
{
    if (thread.depth > 0)
        *innermost() = phase;
}

void gcblame_timer_claim_pause(void)
{
    thread.is_claimed = true;
}

void gcblame_timer_prolong_pause(void)
{
    thread.is_prolonged = true;
}

void gcblame_timer_book_gap(enum phase phase)
{
    uint64_t cpu_ns = thread_cpu_ns(read_clock_ns(CLOCK_MONOTONIC));
    phase_cpu_ns[phase] += cpu_ns - MIN(cpu_ns, thread.changed_cpu_ns);
    thread.changed_cpu_ns = cpu_ns;
}

void gcblame_timer_read(struct timer_totals *totals)
{
    for (int bucket = 0; bucket < PAUSE_BUCKETS; bucket++)
        totals->pauses[bucket] = pauses[bucket];
    totals->longest_pause_ns = longest_pause_ns;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        totals->phase_cpu_ns[phase] = phase_cpu_ns[phase];
    totals->process_cpu_ns = process_cpu_ns();
}
