#include "agent/cpu/threads.h"

static struct watched_thread *threads; /* MAX_WATCHED_THREADS of them */
static atomic_uint used_count;

static THREAD_LOCAL struct watched_thread *volatile current;

bool threads_prepare(void)
{
    return threads || (threads = host_map_zeroed(MAX_WATCHED_THREADS * sizeof *threads));
}

void threads_set_current(struct watched_thread *thread)
{
    current = thread;
}

struct watched_thread *threads_current(void)
{
    return current;
}

struct watched_thread *threads_after(struct watched_thread *previous)
{
    struct watched_thread *next = previous ? previous + 1 : threads;
    return next < threads + MIN(used_count, MAX_WATCHED_THREADS) ? next : NULL;
}

struct watched_thread *threads_take_slot(void)
{
    for (unsigned i = 0; i < MAX_WATCHED_THREADS; i++) {
        if (atomic_exchange(&threads[i].is_taken, true))
            continue;
        for (unsigned used = used_count; used <= i;)
            if (atomic_compare_exchange_weak(&used_count, &used, i + 1))
                break;
        return &threads[i];
    }
    return NULL;
}
