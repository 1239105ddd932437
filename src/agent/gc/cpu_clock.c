#include "agent/gc/cpu_clock.h"

#include "agent/host/host.h"

/* After so many brief pauses in a row the next is expected to be brief too, and a recent reading
 * will do for its start. */
enum { BRIEF_PAUSES_TO_EXPECT_MORE = 16 };
static const uint64_t brief_ns = 25000, recent_ns = NS_PER_MS;

static THREAD_LOCAL struct {
    uint64_t read_at_ns, read_ns, trusted_until_ns;
    uint64_t unread_ns; /* between the reading and the pause's start */
    uint64_t lead_ns;
    unsigned brief_pauses;
} thread;

static uint64_t extrapolated_ns(uint64_t now_ns)
{
    return thread.read_ns + (now_ns - MIN(now_ns, thread.read_at_ns));
}

static void read_clock(void)
{
    thread.read_ns = host_thread_cpu_ns();
    thread.read_at_ns = host_now_ns();
    thread.trusted_until_ns = thread.read_at_ns + brief_ns;
    thread.unread_ns = 0;
}

uint64_t cpu_clock_begin_pause(void)
{
    uint64_t now_ns = host_now_ns(), age_ns = now_ns - thread.read_at_ns;
    thread.lead_ns = 0;
    if (age_ns > (thread.brief_pauses < BRIEF_PAUSES_TO_EXPECT_MORE ? brief_ns : recent_ns)) {
        read_clock();
        return thread.read_at_ns;
    }
    thread.unread_ns = age_ns;
    thread.trusted_until_ns = now_ns + brief_ns;
    return now_ns;
}

uint64_t cpu_clock_ns(uint64_t now_ns)
{
    if (now_ns > thread.trusted_until_ns) {
        /* Time off the CPU that fits before the pause is taken to have been there. */
        uint64_t expected_ns = extrapolated_ns(now_ns), unread_ns = thread.unread_ns;
        read_clock();
        uint64_t lost_ns = expected_ns - MIN(expected_ns, thread.read_ns);
        thread.lead_ns += lost_ns <= unread_ns ? lost_ns : 0;
    }
    return extrapolated_ns(now_ns) + thread.lead_ns;
}

uint64_t cpu_clock_lead_ns(void)
{
    return thread.lead_ns;
}

void cpu_clock_end_pause(uint64_t wall_ns)
{
    thread.brief_pauses =
        wall_ns <= brief_ns ? MIN(thread.brief_pauses + 1, BRIEF_PAUSES_TO_EXPECT_MORE) : 0;
}
