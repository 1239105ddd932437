/* Whether the agent is measuring, and what it has been asked for.
 *
 * The agent is a guest in the user's process. It never exits it, prints, raises a signal, changes
 * errno, calls malloc once the program runs, or allocates on the OCaml heap. When it cannot go on
 * it tells the recorder why and stands down. */
#pragma once

#include "agent/host/host.h"
#include "agent/session/this_runtime.h"
#include "wire/message.h"

/* `on_stop` is called whenever the agent stands down, on whichever thread that happens. */
void session_open(bool is_attached, void (*on_stop)(bool has_given_up));
void session_configure(const struct reply *settings);
void session_activate(void);

/* While this is false, every hook and wrapper only passes control on. */
bool session_is_active(void);

/* To a program that was running already. */
bool session_is_attached(void);

const struct reply *session_settings(void);
bool session_counts_lines(void);

/* With lines, one of these holds. Only an exact session patches OCaml code and binds threads. */
bool session_is_exact(void);
bool session_is_sampled(void);

/* Stops measuring, at any moment. Allocation sites are restored at the next safe point. */
void session_stand_down(void);

/* Completes "Not profiled: ", stands down, and returns false. The first reason given stands. */
bool session_give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, followed by what host_error says. */
bool session_give_up_on_error(const char *reason);
