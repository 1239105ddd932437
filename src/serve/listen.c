#include "serve/listen.h"

#include "base/memory.h"

#include <errno.h>
#include <netdb.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

static bool is_port(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && !text[digits] && strtoul(text, NULL, 10) <= UINT16_MAX;
}

static bool resolve(struct addrinfo **out, const char *address, struct error *err)
{
    const char *colon = strrchr(address, ':');
    const char *port = colon ? colon + 1 : address;
    if (!is_port(port))
        return error_set(err, "--listen takes a port up to 65535, or ADDRESS:PORT, not '%s'",
                         address);
    if (colon == address)
        return error_set(err,
                         "--listen %s names no address; give %s for this machine alone, or "
                         "0.0.0.0:%s for every network",
                         address, port, port);
    int brackets = colon && address[0] == '[' && colon[-1] == ']';
    char *host =
        colon ? memory_format("%.*s", (int)(colon - address) - 2 * brackets, address + brackets)
              : memory_format("127.0.0.1");
    struct addrinfo wanted = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int failure = getaddrinfo(host, port, &wanted, out);
    free(host);
    return !failure || error_set(err, "cannot listen on %s: %s; give an address of this machine",
                                 address, gai_strerror(failure));
}

static char *url_of(int socket, int family)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(socket, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return memory_format(family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host, port);
}

static const char *remedy(int failure)
{
    return failure == EADDRINUSE      ? "; choose another port, or 0 for any free one"
           : failure == EACCES        ? "; choose a port from 1024 up"
           : failure == EADDRNOTAVAIL ? "; give an address of this machine"
                                      : "";
}

int listen_on(const char *address, char **url, struct error *err)
{
    struct addrinfo *found = NULL;
    if (!resolve(&found, address, err) || !found)
        return -1;
    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(listener, found->ai_addr, found->ai_addrlen) || listen(listener, SOMAXCONN)) {
        error_set(err, "cannot listen on %s: %s%s", address, strerror(errno), remedy(errno));
        if (listener >= 0)
            close(listener);
        listener = -1;
    } else {
        *url = url_of(listener, found->ai_family);
    }
    freeaddrinfo(found);
    return listener;
}
