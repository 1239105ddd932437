#include "serve/http.h"

#include "base/clock.h"
#include "base/containers.h"
#include "serve/listen.h"
#include "serve/mhd.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A connection, and its one request. */
struct http_request {
    struct MHD_Connection *connection;
    int socket;
    uint64_t deadline_ns;
    bool is_suspended; /* until it is answered: there is no deadline then */
    bool is_dropped;
    unsigned status;
    struct MHD_Response *response;
};

struct http_server {
    struct MHD_Daemon *daemon;
    char *url;
    http_handler *handler; /* NULL while closing */
    void *context;
    struct http_request **requests; /* stb_ds array, oldest first */
};

static uint64_t new_deadline_ns(void)
{
    return clock_now_ns() + HTTP_DEADLINE_S * NS_PER_S;
}

/* libmicrohttpd sees the socket end, and cleans up. */
static void drop(struct http_request *request)
{
    shutdown(request->socket, SHUT_RDWR);
    request->is_dropped = true;
}

/* Refusing the newcomer instead would let idle connections lock out every scrape. */
static void make_room(const struct http_server *server)
{
    size_t open = 0;
    struct http_request *oldest = NULL;
    arreach (each, server->requests) {
        open += !(*each)->is_dropped;
        if (!oldest && !(*each)->is_dropped && !(*each)->is_suspended)
            oldest = *each;
    }
    if (oldest && open >= HTTP_MAX_CONNECTIONS)
        drop(oldest);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
                          enum MHD_ConnectionNotificationCode event)
{
    struct http_server *server = context;
    struct http_request *request = *slot;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        make_room(server);
        *slot = request = memory_zeroed(1, sizeof *request);
        request->connection = connection;
        request->socket =
            mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        request->deadline_ns = new_deadline_ns();
        arrput(server->requests, request);
        return;
    }
    ptrdiff_t at = 0;
    while (server->requests[at] != request)
        at++;
    arrdel(server->requests, at);
    if (request->response)
        mhd.destroy_response(request->response);
    free(request);
}

/* Called once the headers are in, so no body is ever read; and again after a suspension. */
static enum MHD_Result
on_request(void *context, struct MHD_Connection *connection, const char *path, const char *method,
           const char *version __attribute__((unused)), const char *body __attribute__((unused)),
           size_t *body_size __attribute__((unused)), void **state __attribute__((unused)))
{
    const struct http_server *server = context;
    struct http_request *request =
        mhd.get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (request->is_dropped || (!request->status && !server->handler))
        return MHD_NO;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0)
        http_refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET is served");
    else if (!request->status)
        server->handler(server->context, request, path);
    if (request->status)
        return mhd.queue_response(connection, request->status, request->response);
    request->is_suspended = true;
    mhd.suspend_connection(connection);
    return MHD_YES;
}

static void respond(struct http_request *request, unsigned status, const char *content_type,
                    char *body, size_t size)
{
    request->status = status;
    request->deadline_ns = new_deadline_ns();
    request->response = mhd.create_response_from_buffer(size, body, MHD_RESPMEM_MUST_FREE);
    const char *const headers[][2] = {{"Content-Type", content_type},
                                      {"X-Content-Type-Options", "nosniff"},
                                      {"Allow", "GET"},
                                      {"Connection", "close"}};
    for (size_t i = 0; request->response && i < COUNT_OF(headers); i++)
        mhd.add_response_header(request->response, headers[i][0], headers[i][1]);
    if (request->is_suspended)
        mhd.resume_connection(request->connection);
    request->is_suspended = false;
}

void http_answer(struct http_request *request, const char *content_type, char *body, size_t size)
{
    respond(request, MHD_HTTP_OK, content_type, body, size);
}

void http_refuse(struct http_request *request, unsigned status, const char *format, ...)
{
    char reason[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    char *body = memory_format("%s\n", reason);
    respond(request, status, "text/plain; charset=utf-8", body, strlen(body));
    /* Without this, go tool pprof shows the status alone. */
    if (request->response)
        mhd.add_response_header(request->response, "X-Go-Pprof", "1");
}

const char *http_parameter(const struct http_request *request, const char *name)
{
    return mhd.lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

bool http_is_abandoned(const struct http_request *request)
{
    return poll(&(struct pollfd){.fd = request->socket, .events = POLLRDHUP}, 1, 0) > 0;
}

struct http_server *http_open(const char *address, http_handler *handler, void *context,
                              struct error *err)
{
    char *url = NULL;
    int listener = mhd_load(err) ? listen_on(address, &url, err) : -1;
    if (listener < 0)
        return NULL;
    struct http_server *server = memory_zeroed(1, sizeof *server);
    *server = (struct http_server){.url = url, .handler = handler, .context = context};
    /* The library's own limit leaves room for connections that are dropped but not yet closed. */
    server->daemon = mhd.start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, 2U * HTTP_MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HTTP_MAX_REQUEST_BYTES,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server, MHD_OPTION_END);
    if (server->daemon)
        return server;
    error_set(err, "cannot start an HTTP server on %s", address);
    free(url);
    free(server);
    return NULL;
}

void http_close(struct http_server *server)
{
    server->handler = NULL;
    mhd.run(server->daemon); /* sends the last answers, if their sockets have room */
    mhd.stop_daemon(server->daemon);
    arrfree(server->requests);
    free(server->url);
    free(server);
}

const char *http_url(const struct http_server *server)
{
    return server->url;
}

int http_descriptor(const struct http_server *server)
{
    return mhd.get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

void http_work(struct http_server *server, int *wait_ms)
{
    uint64_t now_ns = clock_now_ns();
    arreach (each, server->requests)
        if (!(*each)->is_suspended && !(*each)->is_dropped && now_ns > (*each)->deadline_ns)
            drop(*each);
    mhd.run(server->daemon);
    MHD_UNSIGNED_LONG_LONG timeout_ms;
    if (mhd.get_timeout(server->daemon, &timeout_ms) == MHD_YES)
        *wait_ms = (int)MIN(timeout_ms, (unsigned)*wait_ms);
}
