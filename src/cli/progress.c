#include "cli/progress.h"

#include "base/clock.h"
#include "output/figure.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static uint64_t next_ns;
static bool is_shown;

static void show(void *context, enum heap_stage stage, size_t blocks)
{
    (void)context;
    static const char *const doing[] = {
        [STAGE_STOPPING] = "Waiting for a safe moment to stop the program",
        [STAGE_WALKING] = "Reading the heap",
        [STAGE_RANKING] = "Finding who holds what",
        [STAGE_WRITING] = "Writing the snapshot",
    };
    if (clock_now_ns() < next_ns)
        return;
    next_ns = clock_now_ns() + 100 * NS_PER_MS;
    is_shown = true;
    fprintf(stderr, blocks ? "\r%s: %s blocks\033[K" : "\r%s\033[K", doing[stage],
            figure_rounded((double)blocks).text);
}

struct progress progress_on_terminal(void)
{
    next_ns = clock_now_ns() + 200 * NS_PER_MS;
    return (struct progress){isatty(STDERR_FILENO) ? show : NULL, NULL};
}

void progress_clear(void)
{
    if (is_shown)
        fputs("\r\033[K", stderr);
    is_shown = false;
}
