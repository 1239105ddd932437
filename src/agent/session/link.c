#include "agent/session/link.h"

#include "agent/session/random.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

/* A recorder that is stopped or stuck holds a program up for no longer than this. */
enum { REPLY_TIMEOUT_MS = 10000 };

static struct recorder_key recorder;
static uint64_t token;

void link_open(const struct recorder_key *key)
{
    recorder = *key;
    token = random_seed();
}

bool link_leads_to(const struct recorder_key *key)
{
    return memcmp(key, &recorder, sizeof recorder) == 0;
}

uint64_t link_token(void)
{
    return token;
}

/* Anybody can take over the name of a recorder that has ended, and plans are code. */
static bool is_trusted(long connection)
{
    struct ucred peer;
    socklen_t peer_bytes = sizeof peer;
    return system_call(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &peer_bytes) ==
               0 &&
           (peer.uid == 0 || peer.uid == system_call(SYS_geteuid));
}

/* Minus the error number on failure: ECONNREFUSED once the recorder is gone. */
static int connect_to_recorder(void)
{
    long connection =
        system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0)
        return (int)connection;
    struct sockaddr_un address;
    socklen_t address_bytes = message_address(&address, &recorder);
    long failure = system_call(SYS_connect, connection, &address, address_bytes);
    if (!failure && is_trusted(connection))
        return (int)connection;
    host_close((int)connection);
    return failure ? (int)failure : -ECONNREFUSED;
}

/* Returns the connection; negative on failure. */
static int send_message(struct message *message, int descriptor)
{
    message->secret = recorder.secret;
    message->build = gcblame_build;
    message->token = token;
    message->now_ns = host_now_ns();
    message->cpu_ns = host_process_cpu_ns();
    message->parent_pid = (uint32_t)system_call(SYS_getppid);
    int connection = connect_to_recorder();
    if (connection >= 0 && !message_send(connection, message, sizeof *message, descriptor)) {
        host_close(connection);
        return -1;
    }
    return connection;
}

static bool notify(struct message *message, int descriptor)
{
    int connection = send_message(message, descriptor);
    host_close(connection);
    return connection >= 0;
}

static const struct plan *await_plan(int connection, struct reply *reply)
{
    uint64_t deadline_ns = host_now_ns() + REPLY_TIMEOUT_MS * NS_PER_MS;
    int file;
    for (enum receipt got;
         (got = message_receive(connection, reply, sizeof *reply, &file)) != RECEIVED;) {
        if (got == RECEIVED_NEVER || host_now_ns() > deadline_ns)
            return NULL;
        /* poll could replace the kernel's note of how to resume a call that attach interrupted. */
        system_call(SYS_ppoll, &(struct pollfd){.fd = connection, .events = POLLIN}, 1,
                    &(struct timespec){.tv_nsec = 100 * NS_PER_MS}, NULL, 0L);
    }
    if (file < 0)
        return NULL;
    const struct plan *plan = host_map_file(file);
    host_close(file);
    return plan;
}

const struct plan *link_request_plan(enum message_type type, const char *path, struct reply *reply)
{
    struct message message = {.type = type, .is_ocaml = path != NULL};
    if (type == MESSAGE_HELLO) {
        host_program_path(message.program, sizeof message.program);
        message.text_bytes = (uint32_t)host_arguments(message.text, sizeof message.text - 1);
    } else {
        strncpy(message.program, path, sizeof message.program - 1);
    }
    int file = path ? host_open(*path ? path : HOST_EXECUTABLE) : -1;
    int connection = send_message(&message, file);
    const struct plan *plan = connection >= 0 && path ? await_plan(connection, reply) : NULL;
    host_close(connection);
    host_close(file);
    return plan;
}

void link_announce_exit(void)
{
    int connection = send_message(&(struct message){.type = MESSAGE_EXITING}, -1);
    if (connection >= 0)
        await_plan(connection, &(struct reply){0});
    host_close(connection);
}

bool link_send_forked(void)
{
    struct message message = {.type = MESSAGE_FORKED, .parent_token = token};
    token = random_seed();
    return notify(&message, -1);
}

void link_send_sandboxed(void)
{
    notify(&(struct message){.type = MESSAGE_SANDBOXED}, -1);
}

bool link_send_domain(uint32_t number, int memory)
{
    return notify(&(struct message){.type = MESSAGE_DOMAIN, .domain = number}, memory);
}

bool link_send_counter(uint32_t event, int counter)
{
    return notify(&(struct message){.type = MESSAGE_COUNTER, .domain = event}, counter);
}

void link_send_formatted(enum message_type type, const char *format, va_list arguments)
{
    struct message message = {.type = type};
    host_format(message.text, sizeof message.text, format, arguments);
    notify(&message, -1);
}

void link_send_error(enum message_type type, const char *text)
{
    struct message message = {.type = type, .error = (uint32_t)host_error};
    strncpy(message.text, text, sizeof message.text - 1);
    notify(&message, -1);
}

void link_report_gap(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    link_send_formatted(MESSAGE_GAP, format, arguments);
    va_end(arguments);
}

void link_report_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    link_send_formatted(MESSAGE_NOTE, format, arguments);
    va_end(arguments);
}

bool link_is_recorder_gone(void)
{
    int connection = connect_to_recorder();
    host_close(connection);
    return connection == -ECONNREFUSED || connection == -EPERM;
}
