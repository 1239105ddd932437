#include "agent/session/session.h"

#include "agent/session/link.h"

#include <stdatomic.h>

static struct {
    atomic_bool is_active;
    bool is_attached;
    struct reply settings;
    void (*on_stop)(bool has_given_up);
} session;

void session_open(bool is_attached, void (*on_stop)(bool has_given_up))
{
    session.is_attached = is_attached;
    session.on_stop = on_stop;
}

void session_configure(const struct reply *settings)
{
    session.settings = *settings;
}

void session_activate(void)
{
    session.is_active = true;
}

bool session_is_active(void)
{
    return session.is_active;
}

bool session_is_attached(void)
{
    return session.is_attached;
}

const struct reply *session_settings(void)
{
    return &session.settings;
}

bool session_counts_lines(void)
{
    return session.settings.wants_lines;
}

bool session_is_exact(void)
{
    return session.settings.wants_lines && !session.settings.is_sampled;
}

bool session_is_sampled(void)
{
    return session.settings.is_sampled;
}

static bool stop(bool has_given_up)
{
    session.is_active = false;
    if (session.on_stop)
        session.on_stop(has_given_up);
    return false;
}

void session_stand_down(void)
{
    stop(false);
}

bool session_give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    link_send_formatted(MESSAGE_GAVE_UP, format, arguments);
    va_end(arguments);
    return stop(true);
}

bool session_give_up_on_error(const char *reason)
{
    link_send_error(MESSAGE_GAVE_UP, reason);
    return stop(true);
}
