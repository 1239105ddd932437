#include "cli/lending.h"

#include "base/containers.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* It counts against serve's own limit of memory. */
enum { MAX_PROFILE_MB = 64 };

enum { MOST_TRIES_TO_RETURN = 3 };

static struct tap_reply reply_of(enum tap_answer answer, const char *text)
{
    struct tap_reply reply = {.answer = answer};
    snprintf(reply.text, sizeof reply.text, "%s", text);
    return reply;
}

static void open_tap(struct lending *lending)
{
    struct profile *profile = &lending->watching->recording.profile;
    const struct process *named = monitor_main_process(&lending->watching->monitor);
    if (!named)
        return;
    arreach (process, profile->processes)
        named = process->is_launched ? process : named;
    lending->has_tried_to_open = true;
    struct error err;
    if (!tap_open(&lending->tap, (pid_t)named->pid, &err))
        fprintf(stderr, "gcblame: record --pid will be refused meanwhile: %s\n", err.message);
}

/* Why it cannot be had of the recording that is going on; else NULL. */
static const char *conflict(const struct tap_request *request, const struct recorder_options *own)
{
    if (request->has_mode && !request->is_sampled && (own->is_sampled || !own->lines))
        return "it does not count every word; leave out --exact, or start it with --lines --exact";
    if (request->sample_words || request->seed ||
        (request->cpu_hz && request->cpu_hz != own->cpu_hz))
        return "the recording must have its settings; leave out --sample-words, --seed and the "
               "flags for CPU samples";
    return NULL;
}

static void begin_excerpt(struct lending *lending)
{
    struct recording *recording = &lending->watching->recording;
    const char *reason = conflict(&lending->tap.request, &recording->options);
    struct error err;
    monitor_refresh(&lending->watching->monitor);
    if (reason || !(recording->writer = profile_writer_open(lending->path, &err))) {
        tap_answer(&lending->tap, reply_of(TAP_REFUSED, reason ? reason : err.message), -1);
        close(lending->file);
        return;
    }
    lending->last_reply = reply_of(
        TAP_ENDED, recording->options.lines ? ""
                                            : "There are no lines, since gcblame serve has the "
                                              "program and samples none; start that with --lines.");
    lending->last_reply.is_excerpt = true;
    lending->stage = LENDING_EXCERPT;
    tap_answer(&lending->tap, reply_of(TAP_BEGUN, ""), -1);
}

static void hear_request(struct lending *lending)
{
    const struct recorder_options *own = &lending->watching->recording.options;
    const struct tap_request *request = &lending->tap.request;
    struct recorded_process *running = recorder_running(lending->watching->recorder);
    bool is_served = false;
    arreach (process, running)
        is_served |= (uint64_t)process->pid == request->pid;
    bool can_rejoin = !own->lines && (uint64_t)own->pid == request->pid && !own->duration_ns &&
                      arrlen(running) == 1;
    arrfree(running);
    if (!is_served) {
        tap_answer(&lending->tap, reply_of(TAP_NOT_SERVED, ""), -1);
    } else if (request->has_extras) {
        tap_answer(
            &lending->tap,
            reply_of(
                TAP_REFUSED,
                "leave out --events, --cpu-event and --heap; gcblame heap --pid works beside it"),
            -1);
    } else if ((lending->file = memfd_create("gcblame-profile", MFD_CLOEXEC)) < 0) {
        tap_answer(&lending->tap, reply_of(TAP_REFUSED, strerror(errno)), -1);
    } else {
        snprintf(lending->path, sizeof lending->path, "/proc/self/fd/%d", lending->file);
        lending->last_reply = reply_of(TAP_ENDED, "");
        if (can_rejoin)
            lending->stage = LENDING_LEAVING;
        else
            begin_excerpt(lending);
    }
}

static void hand_over(struct lending *lending)
{
    tap_answer(&lending->tap, lending->last_reply, lending->file);
    close(lending->file);
    lending->stage = LENDING_IDLE;
}

static void end_excerpt(struct lending *lending)
{
    struct recording *recording = &lending->watching->recording;
    monitor_refresh(&lending->watching->monitor);
    struct profile finished = recording->profile;
    finished.session.is_finished = true;
    if (recording->writer)
        profile_writer_append(recording->writer, &finished, NULL, 0, &(struct error){0});
    profile_writer_close(recording->writer);
    recording->writer = NULL;
    recording->has_write_failed = false; /* the client finds the file cut short */
    hand_over(lending);
}

static bool is_at_its_end(struct lending *lending)
{
    struct stat status;
    if (fstat(lending->file, &status) || status.st_size < MAX_PROFILE_MB * 1000000)
        return tap_is_asked_to_end(&lending->tap);
    snprintf(lending->last_reply.text, sizeof lending->last_reply.text,
             "The recording ended early, at the %d MB that gcblame serve keeps for one.",
             MAX_PROFILE_MB);
    return true;
}

/* The client hears only now, so that its next command does not find the program being traced. */
void lending_begin(struct lending *lending)
{
    if (lending->stage == LENDING_REJOINED)
        tap_answer(&lending->tap, reply_of(TAP_BEGUN, ""), -1);
    if (lending->stage == LENDING_RETURNING)
        hand_over(lending);
}

bool lending_work(struct lending *lending)
{
    if (!lending->has_tried_to_open)
        open_tap(lending);
    if (tap_hears_request(&lending->tap))
        hear_request(lending);
    if (lending->stage == LENDING_EXCERPT && is_at_its_end(lending))
        end_excerpt(lending);
    if (lending->stage == LENDING_REJOINED && is_at_its_end(lending))
        lending->stage = LENDING_RETURNING;
    return lending->stage != LENDING_LEAVING && lending->stage != LENDING_RETURNING;
}

bool lending_goes_on(struct lending *lending, bool has_profiled)
{
    if (lending->stage == LENDING_LEAVING) {
        lending->stage = LENDING_REJOINED;
        return true;
    }
    if (lending->stage == LENDING_REJOINED && !has_profiled) {
        lending->last_reply = reply_of(TAP_REFUSED, "it could not attach again; its log says why");
        lending->stage = LENDING_RETURNING;
        return true;
    }
    if (lending->stage != LENDING_RETURNING)
        return false;
    /* Another command may be tracing the program for a moment. */
    lending->failed_returns = has_profiled ? 0 : lending->failed_returns + 1;
    if (lending->failed_returns >= MOST_TRIES_TO_RETURN)
        return false;
    if (lending->failed_returns)
        sleep(1);
    return true;
}

void lending_prepare(const struct lending *lending, struct recording *recording)
{
    const struct tap_request *request = &lending->tap.request;
    if (lending->stage != LENDING_REJOINED)
        return;
    recording->path = lending->path;
    recording->options = (struct recorder_options){.lines = true,
                                                   .is_sampled = request->is_sampled,
                                                   .sample_words = request->sample_words,
                                                   .seed = request->seed,
                                                   .cpu_hz = request->cpu_hz,
                                                   .max_stacks = recording->options.max_stacks};
}

void lending_close(struct lending *lending)
{
    if (lending->stage != LENDING_IDLE)
        hand_over(lending);
    tap_close(&lending->tap);
}
