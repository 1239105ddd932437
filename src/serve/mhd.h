/* libmicrohttpd, loaded only by the command that serves. It brings in nine libraries for TLS,
 * which would more than double the time that every other command takes to start. */
#pragma once

#include "base/error.h"

#include <microhttpd.h>

// clang-format off
#define MHD_FUNCTIONS(X) \
    X(add_response_header) X(create_response_from_buffer) X(destroy_response) \
    X(get_connection_info) X(get_daemon_info) X(get_timeout) X(lookup_connection_value) \
    X(queue_response) X(resume_connection) X(run) X(start_daemon) X(stop_daemon) \
    X(suspend_connection)
// clang-format on

#define MHD_POINTER(name) __typeof__(MHD_##name) *(name);
extern struct mhd {
    MHD_FUNCTIONS(MHD_POINTER)
} mhd;
#undef MHD_POINTER

/* Fills in `mhd`. */
bool mhd_load(struct error *err);
