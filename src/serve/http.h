/* An HTTP server that runs in its caller's loop and never blocks it. It takes one GET on each
 * connection, and bounds their number, their size and their length in time. */
#pragma once

#include "base/error.h"

#include <stddef.h>

enum {
    HTTP_MAX_CONNECTIONS = 64, /* one more closes the oldest that awaits no answer */
    HTTP_MAX_REQUEST_BYTES = 16384,
    HTTP_DEADLINE_S = 30, /* to send the request, and again to read the answer */
};

struct http_server;
struct http_request;

/* Each request must be answered once, by the handler or later, and before http_close. */
typedef void http_handler(void *context, struct http_request *request, const char *path);

/* `address` is PORT for loopback, HOST:PORT or [IPV6]:PORT. Port 0 picks a free one. */
struct http_server *http_open(const char *address, http_handler *handler, void *context,
                              struct error *err);
void http_close(struct http_server *server);

/* Such as "http://127.0.0.1:9464". */
const char *http_url(const struct http_server *server);

/* Readable when http_work has something to do. */
int http_descriptor(const struct http_server *server);

/* Call it at least once a second, and after answering. May lower `*wait_ms`, the time until the
 * next call. */
void http_work(struct http_server *server, int *wait_ms);

/* From the query string; NULL if absent. */
const char *http_parameter(const struct http_request *request, const char *name);

/* Whether the client of an unanswered request has hung up. */
bool http_is_abandoned(const struct http_request *request);

/* These end the caller's use of `request`. `body` is from malloc, and is freed. */
void http_answer(struct http_request *request, const char *content_type, char *body, size_t size);
void http_refuse(struct http_request *request, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
