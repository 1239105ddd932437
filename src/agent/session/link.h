/* The agent's side of wire/message.h. Only two of these wait for the recorder. */
#pragma once

#include "agent/host/host.h"
#include "wire/message.h"
#include "wire/plan.h"

/* Before anything else, and again for each new recorder. */
void link_open(const struct recorder_key *key);
bool link_leads_to(const struct recorder_key *key);

/* This process's name in messages: see struct message. */
uint64_t link_token(void);

/* Sends the file at `path`, which is as in struct host_object; or with NULL says that the program
 * is not OCaml. Returns the plan, mapped read-only, or NULL if there is none. */
const struct plan *link_request_plan(enum message_type type, const char *path, struct reply *reply);

/* Waits while the recorder takes a heap snapshot. */
void link_announce_exit(void);

/* In a forked child, which gets a token of its own. */
bool link_send_forked(void);

void link_send_sandboxed(void);
bool link_send_domain(uint32_t number, int memory);
bool link_send_counter(uint32_t event, int counter);

/* Completes "Some words of PROGRAM are traced to no line: ". */
void link_report_gap(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Completes "PROGRAM: ". */
void link_report_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

void link_send_formatted(enum message_type type, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Sends `text`, to be followed by what host_error says. */
void link_send_error(enum message_type type, const char *text);

/* True too if a seccomp filter forbids asking. */
bool link_is_recorder_gone(void);
