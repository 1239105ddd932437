#include "wire/message.h"

#include "base/system_call.h"

#include <errno.h>
#include <string.h>

enum { KEY_DIGITS = 16 };

static const char digits[] = "0123456789abcdef";

union descriptor_space {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

/* By hand, since the agent runs on any C library. */
static bool parse_half(uint64_t *out, const char *text)
{
    *out = 0;
    for (int i = 0; i < KEY_DIGITS; i++) {
        const char *digit = memchr(digits, text[i], sizeof digits - 1);
        if (!digit)
            return false;
        *out = *out << 4 | (uint64_t)(digit - digits);
    }
    return true;
}

bool recorder_key_parse(struct recorder_key *out, const char *text)
{
    return strlen(text) == 2 * KEY_DIGITS + 1 && parse_half(&out->name, text) &&
           parse_half(&out->secret, text + KEY_DIGITS + 1);
}

socklen_t message_address(struct sockaddr_un *out, const struct recorder_key *key)
{
    *out = (struct sockaddr_un){.sun_family = AF_UNIX, .sun_path = "\0gcblame-"};
    char *end = out->sun_path + 1 + strlen(out->sun_path + 1);
    for (int i = KEY_DIGITS; i-- > 0;)
        *end++ = digits[key->name >> 4 * i & 15];
    return (socklen_t)(end - (char *)out);
}

bool message_send(int socket, const void *body, size_t size_bytes, int descriptor)
{
    struct iovec part = {(void *)body, size_bytes};
    struct msghdr packet = {.msg_iov = &part, .msg_iovlen = 1};
    union descriptor_space space = {.bytes = {0}};
    if (descriptor >= 0) {
        space.header.cmsg_len = CMSG_LEN(sizeof descriptor);
        space.header.cmsg_level = SOL_SOCKET;
        space.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&space.header), &descriptor, sizeof descriptor);
        packet.msg_control = &space;
        packet.msg_controllen = sizeof space;
    }
    long sent;
    do
        sent = system_call(SYS_sendmsg, socket, &packet, MSG_NOSIGNAL);
    while (sent == -EINTR);
    return sent == (long)size_bytes;
}

enum receipt message_receive(int socket, void *body, size_t size_bytes, int *descriptor)
{
    struct iovec part = {body, size_bytes};
    union descriptor_space space = {.bytes = {0}};
    struct msghdr packet = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = &space,
                            .msg_controllen = CMSG_LEN(sizeof *descriptor)};
    *descriptor = -1;
    long received =
        system_call(SYS_recvmsg, socket, &packet, MSG_CMSG_CLOEXEC | MSG_DONTWAIT | MSG_TRUNC);
    if (received < 0)
        return received == -EAGAIN ? RECEIVED_NOT_YET : RECEIVED_NEVER;
    if (packet.msg_controllen && space.header.cmsg_type == SCM_RIGHTS &&
        space.header.cmsg_len == CMSG_LEN(sizeof *descriptor))
        memcpy(descriptor, CMSG_DATA(&space.header), sizeof *descriptor);
    if (received == (long)size_bytes)
        return RECEIVED;
    if (*descriptor >= 0)
        system_call(SYS_close, *descriptor);
    *descriptor = -1;
    return RECEIVED_NEVER;
}
