#include "agent/link.h"

#include "agent/domain.h"
#include "agent/mapping.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A recorder that is stopped or stuck holds a program up for no longer than this. */
enum { REPLY_TIMEOUT_MS = 10000 };

/* -1 with ECONNREFUSED once the recorder is gone. */
static int connect_to_recorder(void)
{
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0)
        return -1;
    struct sockaddr_un address;
    socklen_t address_bytes = message_address(&address, &agent.recorder);
    if (connect(connection, (struct sockaddr *)&address, address_bytes) == 0) {
        /* Anybody can take over the name of a recorder that has ended, and plans are code. */
        struct ucred peer;
        socklen_t peer_bytes = sizeof peer;
        if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &peer_bytes) == 0 &&
            (peer.uid == 0 || peer.uid == geteuid()))
            return connection;
        errno = ECONNREFUSED;
    }
    int cause = errno;
    close(connection);
    errno = cause;
    return -1;
}

/* Returns the connection, or -1. */
static int send_message(struct message *message, int descriptor)
{
    message->secret = agent.recorder.secret;
    message->image = agent.image;
    message->now_ns = clock_now_ns();
    message->cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    message->parent_pid = (uint32_t)getppid();
    int connection = connect_to_recorder();
    if (connection >= 0 && !message_send(connection, message, sizeof *message, descriptor)) {
        close(connection);
        return -1;
    }
    return connection;
}

static bool notify(struct message *message, int descriptor)
{
    int saved_errno = errno;
    int connection = send_message(message, descriptor);
    if (connection >= 0)
        close(connection);
    errno = saved_errno;
    return connection >= 0;
}

static void describe_program(struct message *message)
{
    if (readlink("/proc/self/exe", message->program, sizeof message->program - 1) < 0)
        snprintf(message->program, sizeof message->program, "%s", program_invocation_name);
    size_t used = 0, room = sizeof message->text - 1;
    for (char **word = agent.arguments; word && *word && used < room; word++)
        used += (size_t)snprintf(message->text + used, room - used, "%s", *word) + 1;
    message->text_bytes = (uint32_t)MIN(used, room);
}

static const struct plan *await_plan(int connection, struct reply *reply)
{
    uint64_t deadline_ns = clock_now_ns() + REPLY_TIMEOUT_MS * NS_PER_MS;
    int file;
    while (!message_receive(connection, reply, sizeof *reply, &file)) {
        if (errno != EAGAIN || clock_now_ns() > deadline_ns)
            return NULL;
        /* poll could replace the kernel's note of how to resume a call that attach interrupted. */
        ppoll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1,
              &(struct timespec){.tv_nsec = 100 * NS_PER_MS}, NULL);
    }
    if (file < 0)
        return NULL;
    const struct plan *plan = mapping_of_file(file);
    close(file);
    return plan;
}

const struct plan *link_request_plan(enum message_type type, const struct link_map *module,
                                     struct reply *reply)
{
    struct message message = {.type = type, .is_ocaml = module != NULL};
    if (type == MESSAGE_HELLO)
        describe_program(&message);
    else
        snprintf(message.program, sizeof message.program, "%s", module->l_name);
    int file = -1;
    if (module)
        file = open(*module->l_name ? module->l_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);

    int connection = send_message(&message, file);
    const struct plan *plan = connection >= 0 && file >= 0 ? await_plan(connection, reply) : NULL;
    if (connection >= 0)
        close(connection);
    if (file >= 0)
        close(file);
    return plan;
}

bool link_send_forked(uint64_t parent_image)
{
    return notify(&(struct message){.type = MESSAGE_FORKED, .parent_image = parent_image}, -1);
}

bool link_send_domain(uint32_t number, int memory)
{
    return notify(&(struct message){.type = MESSAGE_DOMAIN, .domain = number}, memory);
}

bool link_send_counter(uint32_t event, int counter)
{
    return notify(&(struct message){.type = MESSAGE_COUNTER, .domain = event}, counter);
}

__attribute__((format(printf, 2, 0))) static void send_text(enum message_type type,
                                                            const char *format, va_list arguments)
{
    struct message message = {.type = type};
    vsnprintf(message.text, sizeof message.text, format, arguments);
    notify(&message, -1);
}

void link_report_gap(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_text(MESSAGE_GAP, format, arguments);
    va_end(arguments);
}

void link_report_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_text(MESSAGE_NOTE, format, arguments);
    va_end(arguments);
}

bool link_give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_text(MESSAGE_GAVE_UP, format, arguments);
    va_end(arguments);
    for (struct domain *domain = NULL; (domain = domain_after(domain));)
        domain->shared->has_given_up = true;
    agent_stand_down();
    return false;
}

bool link_is_recorder_gone(void)
{
    int saved_errno = errno;
    int connection = connect_to_recorder();
    bool is_gone = connection < 0 && errno == ECONNREFUSED;
    if (connection >= 0)
        close(connection);
    errno = saved_errno;
    return is_gone;
}
