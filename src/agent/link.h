/* The agent's side of wire/message.h. Only link_request_plan waits for the recorder. */
#pragma once

#include "wire/message.h"
#include "wire/plan.h"

#include <link.h>

/* Sends the file of `module`, or with NULL says that the program is not OCaml. Returns the plan,
 * mapped read-only, or NULL if there is none. */
const struct plan *link_request_plan(enum message_type type, const struct link_map *module,
                                     struct reply *reply);

bool link_send_forked(uint64_t parent_image);
bool link_send_domain(uint32_t number, int memory);
bool link_send_counter(uint32_t event, int counter);

/* Completes "Some words of PROGRAM are traced to no line: ". */
void link_report_gap(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Completes "PROGRAM: ". */
void link_report_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Completes "Not profiled: ", stands down, and returns false. The first reason given stands. */
bool link_give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

bool link_is_recorder_gone(void);
