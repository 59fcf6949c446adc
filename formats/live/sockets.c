#include "live/sockets.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/options.h"
#include "base/units.h"

enum { HIGHEST_PORT = 65535, PROBE_SECONDS = 30 };

static void announce(int fd)
{
    struct sockaddr_storage bound = {0};
    socklen_t length = sizeof bound;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getsockname(fd, (struct sockaddr *)&bound, &length) == 0 &&
        getnameinfo((struct sockaddr *)&bound, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) == 0)
        tl_warn(strchr(host, ':') ? "listening on [%s]:%s" : "listening on %s:%s", host, port);
}

static int listen_at(const struct addrinfo *place)
{
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

int tl_socket_listen(const char *address, struct tl_error *error)
{
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    struct tl_str name = tl_str_between(address, colon ? colon : address);
    int64_t number;
    if (!tl_parse_count(port, &number) || number > HIGHEST_PORT)
        tl_usage_error("--listen takes [HOST:]PORT, not \"%s\"", address);
    if (tl_str_starts(name, "[") && tl_str_ends(name, "]"))
        name = (struct tl_str){name.p + 1, name.n - 2};
    char *host = name.n ? tl_format("%.*s", TL_STR_ARG(name)) : tl_format("127.0.0.1");
    struct addrinfo *places = NULL;
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int cause = getaddrinfo(host, port, &hints, &places), fd = -1;
    for (const struct addrinfo *place = places; place && fd < 0; place = place->ai_next)
        fd = listen_at(place);
    if (fd < 0)
        tl_fail(error, "cannot listen on %s:%s: %s", host, port,
                cause ? gai_strerror(cause) : strerror(errno));
    else
        announce(fd);
    if (places)
        freeaddrinfo(places);
    free(host);
    return fd;
}

int tl_socket_accept(int listening)
{
    int fd = accept4(listening, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0) {
        setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
        setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){PROBE_SECONDS}, sizeof(int));
        setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){PROBE_SECONDS}, sizeof(int));
    }
    return fd;
}

void tl_socket_await(int fd, int bytes)
{
    setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &bytes, sizeof bytes);
}

static int by_descriptor(const void *a, const void *b)
{
    return TL_ORDER(((const struct pollfd *)a)->fd, ((const struct pollfd *)b)->fd);
}

/* The parent has threads, so nothing here may allocate or lock. */
static _Noreturn void discard_until_closed(struct pollfd *sockets, size_t count)
{
    static char ignored[64 << 10];
    setsid();
    signal(SIGTERM, SIG_DFL);
    unsigned next = 0;
    for (size_t i = 0; i < count; next = (unsigned)sockets[i++].fd + 1)
        if (next < (unsigned)sockets[i].fd)
            close_range(next, (unsigned)sockets[i].fd - 1, 0);
    close_range(next, ~0U, 0);
    for (size_t left = count; left && (poll(sockets, count, -1) >= 0 || errno == EINTR);) {
        for (size_t i = 0; i < count; i++) {
            ssize_t got = sockets[i].revents ? read(sockets[i].fd, ignored, sizeof ignored) : 1;
            if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) {
                close(sockets[i].fd);
                sockets[i].fd = -1;
                left--;
            }
        }
    }
    _exit(TL_EXIT_OK);
}

void tl_sockets_hand_over(struct pollfd *sockets, size_t count)
{
    qsort(sockets, count, sizeof *sockets, by_descriptor);
    pid_t child = count ? fork() : -1;
    if (child == 0)
        discard_until_closed(sockets, count);
    if (child > 0)
        tl_warn("a sender is still connected; process %ld discards what it sends until it ends",
                (long)child);
}
