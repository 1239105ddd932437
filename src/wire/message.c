#include "wire/message.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

union descriptor_space {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

bool recorder_key_parse(struct recorder_key *out, const char *text)
{
    char *end;
    out->name = strtoull(text, &end, 16);
    if (*end != '-')
        return false;
    out->secret = strtoull(end + 1, &end, 16);
    return *end == '\0';
}

socklen_t message_address(struct sockaddr_un *out, const struct recorder_key *key)
{
    *out = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(out->sun_path + 1, sizeof out->sun_path - 1, "gcblame-%016lx", key->name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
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
    return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL)) == (ssize_t)size_bytes;
}

bool message_receive(int socket, void *body, size_t size_bytes, int *descriptor)
{
    struct iovec part = {body, size_bytes};
    union descriptor_space space = {.bytes = {0}};
    struct msghdr packet = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = &space,
                            .msg_controllen = CMSG_LEN(sizeof *descriptor)};
    *descriptor = -1;
    ssize_t received = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC | MSG_DONTWAIT | MSG_TRUNC);
    if (received < 0)
        return false;
    if (packet.msg_controllen && space.header.cmsg_type == SCM_RIGHTS &&
        space.header.cmsg_len == CMSG_LEN(sizeof *descriptor))
        memcpy(descriptor, CMSG_DATA(&space.header), sizeof *descriptor);
    if (received == (ssize_t)size_bytes)
        return true;
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
    errno = EPROTO;
    return false;
}
