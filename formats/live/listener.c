#include "live/listener.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "live/saving.h"
#include "live/sockets.h"

enum { READ_BYTES = 64 << 10, TICK_MS = 50, LINGER_MS = 1000, LAST_ROUNDS = 128 };

#define NS_PER_MS INT64_C(1000000)

struct tl_listener {
    const struct tl_listener_options *options;
    pthread_t thread;
    _Atomic bool finished;
    struct tl_connection *_Atomic first, *_Atomic *to_hand_out;
    struct tl_http *http;
    struct tl_saving saving;
    struct tl_live_faults faults;

    /* The thread's own until it has finished. */
    TL_VEC(struct pollfd) polled; /* the listening sockets, then `open` */
    TL_VEC(struct tl_connection *) open;
    struct tl_connection *_Atomic *last;
    int64_t count;
    bool warned;
    char bytes[READ_BYTES];
};

static _Atomic bool stop_asked;

static void on_signal(int number)
{
    (void)number;
    stop_asked = true;
}

static void welcome(struct tl_listener *listener, struct tl_connection *connection)
{
    char *name =
        tl_saving_start_connection(&listener->saving, listener->count++, &connection->saved_fd);
    connection->input = tl_spool_input(&connection->spool, name);
    free(name);
    *listener->last = connection;
    listener->last = &connection->next;
}

static void free_connection(struct tl_connection *connection)
{
    tl_connection_release(connection);
    free(connection);
}

static size_t port_count(const struct tl_listener *listener)
{
    return listener->polled.n - listener->open.n;
}

static void close_connection(struct tl_listener *listener, size_t index)
{
    struct tl_connection *connection = listener->open.at[index];
    size_t polled_index = port_count(listener) + index;
    listener->polled.at[polled_index] = listener->polled.at[--listener->polled.n];
    listener->open.at[index] = listener->open.at[--listener->open.n];
    if (connection->fd >= 0)
        close(connection->fd);
    tl_saving_end_file(&listener->saving, &connection->saved_fd);
    if (connection->input)
        connection->state = stop_asked ? TL_STOPPED : TL_HUNG_UP;
    else
        free_connection(connection);
}

static bool speaks_http(int fd)
{
    char first[TL_HTTP_SIGNATURE];
    ssize_t count = recv(fd, first, sizeof first, MSG_PEEK);
    tl_socket_await(fd, 1);
    return count > 0 && tl_http_recognises((struct tl_str){first, (size_t)count});
}

static void receive(struct tl_listener *listener, size_t index)
{
    struct tl_connection *connection = listener->open.at[index];
    if (!connection->input && speaks_http(connection->fd)) {
        tl_http_serve(listener->http, connection->fd);
        connection->fd = -1;
        close_connection(listener, index);
        return;
    }
    ssize_t count = read(connection->fd, listener->bytes, sizeof listener->bytes);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        close_connection(listener, index);
    if (count <= 0)
        return;
    struct tl_str bytes = {listener->bytes, (size_t)count};
    if (!connection->is_unwanted)
        tl_spool_write(&connection->spool, bytes);
    connection->heard = tl_clock_ns();
    if (!connection->input)
        welcome(listener, connection);
    tl_saving_write(&listener->saving, &connection->saved_fd, bytes);
}

/* Strangers that were dropped give way when descriptors run out. */
static bool make_room(struct tl_listener *listener)
{
    size_t before = listener->open.n;
    for (size_t i = before; i--;)
        if (tl_connection_is_dropped(listener->open.at[i]) && !listener->open.at[i]->is_log)
            close_connection(listener, i);
    return listener->open.n < before;
}

static void accept_all(struct tl_listener *listener, int from)
{
    for (int fd; (fd = tl_socket_accept(from)) >= 0;) {
        struct tl_connection *connection = *TL_APPEND(listener->open) =
            tl_alloc(sizeof *connection);
        tl_socket_await(fd, TL_HTTP_SIGNATURE);
        connection->fd = fd;
        connection->saved_fd = -1;
        connection->spool = TL_SPOOL;
        connection->heard = tl_clock_ns();
        *TL_APPEND(listener->polled) = (struct pollfd){.fd = fd, .events = POLLIN};
    }
    int cause = errno;
    if ((cause != EMFILE && cause != ENFILE) || make_room(listener))
        return;
    if (!listener->warned)
        tl_warn("cannot accept a connection: %s; raise ulimit -n", strerror(cause));
    listener->warned = true;
    usleep(TICK_MS * 1000);
}

/* Returns whether anything happened. */
static bool poll_once(struct tl_listener *listener, int timeout_ms)
{
    size_t ports = port_count(listener);
    int ready = poll(listener->polled.at, listener->polled.n, timeout_ms);
    for (size_t i = listener->open.n; ready > 0 && i--;)
        if (listener->polled.at[ports + i].revents)
            receive(listener, i);
    for (size_t i = 0; ready > 0 && i < ports; i++)
        if (listener->polled.at[i].revents)
            accept_all(listener, listener->polled.at[i].fd);
    return ready != 0;
}

/* Drops the connections that never spoke, tells each dropped one, and returns how many are left. */
static size_t review_connections(struct tl_listener *listener, int64_t now)
{
    size_t awaited = 0;
    TL_EACH (entry, listener->open) {
        struct tl_connection *connection = *entry;
        if (!connection->input && !tl_connection_is_dropped(connection) &&
            now - connection->heard > TL_STALL_SECONDS * 1000 * NS_PER_MS) {
            connection->given_up = connection->heard;
            listener->faults.counts[TL_SILENT_CONNECTION]++;
        }
        if (!tl_connection_is_dropped(connection)) {
            awaited++;
        } else if (!connection->is_half_closed) {
            shutdown(connection->fd, SHUT_WR);
            connection->is_half_closed = true;
        }
    }
    return awaited;
}

/* What was no log does not end the listening, or any stray probe would. */
static bool has_had_enough(const struct tl_listener *listener, int64_t posts)
{
    if (listener->options->connections)
        return listener->count + posts >= listener->options->connections;
    for (const struct tl_connection *each = listener->first; each && !posts; each = each->next)
        if (each->is_log && each->state != TL_CONNECTED)
            return true;
    return false;
}

static void receive_until_done(struct tl_listener *listener)
{
    /* The shorter wait lets the last POST be answered. */
    int64_t linger = (listener->options->connections ? TICK_MS : LINGER_MS) * NS_PER_MS;
    int64_t busy_at = tl_clock_ns(), reviewed_at = 0, posts_before = 0;
    while (!stop_asked) {
        poll_once(listener, TICK_MS);
        int64_t now = tl_clock_ns(), posts = tl_http_count(listener->http);
        if (now - reviewed_at < TICK_MS * NS_PER_MS)
            continue;
        if (review_connections(listener, now) || posts != posts_before ||
            !has_had_enough(listener, posts))
            busy_at = now;
        else if (now - busy_at >= linger)
            return;
        reviewed_at = now;
        posts_before = posts;
    }
    /* What was sent before the signal is kept, but a sender that never pauses is not waited for. */
    for (int round = 0; round < LAST_ROUNDS && poll_once(listener, 0);)
        round++;
}

static void close_ports(struct tl_listener *listener)
{
    while (listener->polled.n)
        close(listener->polled.at[--listener->polled.n].fd);
}

static void *run(void *context)
{
    struct tl_listener *listener = context;
    receive_until_done(listener);
    tl_http_stop(listener->http);
    tl_sockets_hand_over(listener->polled.at + port_count(listener), listener->open.n);
    while (listener->open.n)
        close_connection(listener, 0);
    close_ports(listener);
    listener->finished = true;
    return NULL;
}

static void prepare_process(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    const struct sigaction stop = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
}

static int start(struct tl_listener *listener, struct tl_error *error)
{
    if (tl_saving_open(&listener->saving, listener->options->save, error) < 0)
        return -1;
    prepare_process();
    TL_EACH (address, listener->options->addresses) {
        int fd = tl_socket_listen(*address, error);
        if (fd < 0)
            return -1;
        *TL_APPEND(listener->polled) = (struct pollfd){.fd = fd, .events = POLLIN};
    }
    int cause = pthread_create(&listener->thread, NULL, run, listener);
    return cause ? tl_fail(error, "cannot listen: %s", strerror(cause)) : 0;
}

static void free_listener(struct tl_listener *listener)
{
    for (struct tl_connection *connection = listener->first, *next; connection; connection = next) {
        next = connection->next;
        free_connection(connection);
    }
    tl_http_free(listener->http);
    free(listener->polled.at);
    free(listener->open.at);
    free(listener);
}

struct tl_listener *tl_listener_open(const struct tl_listener_options *options,
                                     struct tl_error *error)
{
    struct tl_listener *listener = tl_alloc(sizeof *listener);
    listener->options = options;
    listener->http = tl_http_new(options->http, &listener->faults);
    listener->last = listener->to_hand_out = &listener->first;
    if (start(listener, error) == 0)
        return listener;
    close_ports(listener);
    free_listener(listener);
    return NULL;
}

struct tl_connection *tl_listener_next(struct tl_listener *listener)
{
    struct tl_connection *connection = *listener->to_hand_out;
    if (connection)
        listener->to_hand_out = &connection->next;
    return connection;
}

bool tl_listener_next_post(struct tl_listener *listener, struct tl_str *body)
{
    if (!tl_http_next(listener->http, body))
        return false;
    tl_saving_add_post(&listener->saving, *body);
    return true;
}

void tl_listener_report_faults(struct tl_listener *listener, struct tl_job *job)
{
    tl_live_faults_report(&listener->faults, job);
}

bool tl_listener_finished(const struct tl_listener *listener)
{
    return listener->finished;
}

void tl_listener_close(struct tl_listener *listener, struct tl_job *job)
{
    struct tl_error error;
    pthread_join(listener->thread, NULL);
    if (tl_saving_close(&listener->saving, &error) < 0)
        tl_job_fail(job, "--save", "not_saved", "%s", error.text);
    if (!listener->count && !tl_http_count(listener->http))
        tl_job_fail(job, "--listen", "no_traces", "nothing was received");
    free_listener(listener);
}
