#include "live/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/spool.h"
#include "live/sockets.h"

enum {
    READ_BYTES = 64 << 10,
    LINGER_MS = 1000,
    RETRY_US = 50000,
    LAST_ROUNDS = 128,
    POSTS_MS = 50
};

#define SAVED_POSTS "%s/posts.ndjson"

struct tl_connection {
    int fd, saved_fd;
    struct tl_input *input; /* NULL until it has sent something */
    struct tl_spool spool;
    _Atomic enum tl_connection_state state;
    _Atomic bool ignored;
    struct tl_connection *_Atomic next; /* in order of their first bytes */
};

struct tl_listener {
    const struct tl_listener_options *options;
    pthread_t thread;
    _Atomic bool finished;
    struct tl_connection *_Atomic first, *_Atomic *to_hand_out;
    struct tl_http *http;
    FILE *saved_posts;
    int posts_failure; /* an errno */

    /* The thread's own until it has finished. */
    TL_VEC(struct pollfd) polled; /* the wake-up, the listening sockets, then `open` */
    TL_VEC(struct tl_connection *) open;
    struct tl_connection *_Atomic *last;
    int64_t count;
    bool failed, warned;
    struct tl_error error;
    char bytes[READ_BYTES];
};

static int wake_fd = -1;
static _Atomic bool stop_asked;

static void on_signal(int number)
{
    int cause = errno;
    (void)number;
    stop_asked = true;
    eventfd_write(wake_fd, 1);
    errno = cause;
}

static char *saved_path(const struct tl_listener *listener, int64_t number)
{
    return tl_format("%s/connection-%lld.bin", listener->options->save, (long long)number);
}

static void fail_to_save(struct tl_listener *listener)
{
    if (!listener->failed)
        tl_fail(&listener->error, "cannot save in %s: %s", listener->options->save,
                strerror(errno));
    listener->failed = true;
}

static void save(struct tl_listener *listener, struct tl_connection *connection,
                 struct tl_str bytes)
{
    while (connection->saved_fd >= 0 && bytes.n) {
        ssize_t written = write(connection->saved_fd, bytes.p, bytes.n);
        if (written >= 0) {
            bytes = tl_str_after(bytes, (size_t)written);
        } else if (errno != EINTR) {
            fail_to_save(listener);
            close(connection->saved_fd);
            connection->saved_fd = -1;
        }
    }
}

static ptrdiff_t produce(struct tl_input *input, char *out, size_t room)
{
    return (ptrdiff_t)tl_spool_read(input->state, out, room);
}

static void welcome(struct tl_listener *listener, struct tl_connection *connection)
{
    char *name = listener->options->save ? saved_path(listener, listener->count)
                                         : tl_format("connection-%lld", (long long)listener->count);
    if (listener->options->save &&
        (connection->saved_fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0)
        fail_to_save(listener);
    connection->input = tl_input_from_memory(name, TL_NO_STR);
    connection->input->produce = produce;
    connection->input->state = &connection->spool;
    free(name);
    listener->count++;
    *listener->last = connection;
    listener->last = &connection->next;
}

static void free_connection(struct tl_connection *connection)
{
    tl_input_close(connection->input);
    tl_spool_free(&connection->spool);
    free(connection);
}

static size_t fixed_count(const struct tl_listener *listener)
{
    return listener->polled.n - listener->open.n;
}

static void close_connection(struct tl_listener *listener, size_t index)
{
    struct tl_connection *connection = listener->open.at[index];
    size_t polled_index = fixed_count(listener) + index;
    listener->polled.at[polled_index] = listener->polled.at[--listener->polled.n];
    listener->open.at[index] = listener->open.at[--listener->open.n];
    if (connection->fd >= 0)
        close(connection->fd);
    if (connection->saved_fd >= 0 && close(connection->saved_fd) < 0)
        fail_to_save(listener);
    if (connection->input)
        connection->state = stop_asked ? TL_STOPPED : TL_HUNG_UP;
    else
        free_connection(connection);
}

/* A connection is not polled as ready until it has sent this much, or has closed. */
static void await_bytes(int fd, int count)
{
    setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &count, sizeof count);
}

static bool speaks_http(int fd)
{
    char first[TL_HTTP_SIGNATURE];
    ssize_t count = recv(fd, first, sizeof first, MSG_PEEK);
    await_bytes(fd, 1);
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
    if (!connection->input)
        welcome(listener, connection);
    save(listener, connection, bytes);
    if (!connection->ignored)
        tl_spool_write(&connection->spool, bytes);
}

static void accept_all(struct tl_listener *listener, int from)
{
    for (int fd; (fd = accept4(from, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;) {
        struct tl_connection *connection = *TL_APPEND(listener->open) =
            tl_alloc(sizeof *connection);
        await_bytes(fd, TL_HTTP_SIGNATURE);
        connection->fd = fd;
        connection->saved_fd = -1;
        connection->spool = TL_SPOOL;
        *TL_APPEND(listener->polled) = (struct pollfd){.fd = fd, .events = POLLIN};
    }
    if (errno != EMFILE && errno != ENFILE)
        return;
    if (!listener->warned)
        tl_warn("cannot accept a connection: %s; raise ulimit -n", strerror(errno));
    listener->warned = true;
    usleep(RETRY_US);
}

/* Returns whether anything happened. The wake-up is polled only when there is a wait to cut short.
 */
static bool poll_once(struct tl_listener *listener, int timeout_ms)
{
    size_t fixed = fixed_count(listener);
    listener->polled.at[0].fd = timeout_ms ? wake_fd : -1;
    int ready = poll(listener->polled.at, listener->polled.n, timeout_ms);
    for (size_t i = listener->open.n; ready > 0 && i--;)
        if (listener->polled.at[fixed + i].revents)
            receive(listener, i);
    for (size_t i = 1; ready > 0 && i < fixed; i++)
        if (listener->polled.at[i].revents)
            accept_all(listener, listener->polled.at[i].fd);
    return ready != 0;
}

static int by_descriptor(const void *a, const void *b)
{
    return TL_ORDER(((const struct pollfd *)a)->fd, ((const struct pollfd *)b)->fd);
}

static void *listen_until_done(void *context)
{
    struct tl_listener *listener = context;
    int64_t wanted = listener->options->connections;
    while (!stop_asked) {
        int64_t posts = tl_http_count(listener->http);
        bool is_quiet = !listener->open.n &&
                        (wanted ? listener->count + posts >= wanted : listener->count && !posts);
        if (!is_quiet)
            poll_once(listener, wanted && tl_http_is_serving(listener->http) ? POSTS_MS : -1);
        else if (!poll_once(listener, posts    ? POSTS_MS
                                      : wanted ? 0
                                               : LINGER_MS) &&
                 posts == tl_http_count(listener->http))
            break;
    }
    /* What was sent before the signal is kept, but a sender that never pauses is not waited for. */
    for (int round = 0; stop_asked && round < LAST_ROUNDS && poll_once(listener, 0);)
        round++;
    tl_http_stop(listener->http);
    struct pollfd *connected = listener->polled.at + fixed_count(listener);
    qsort(connected, listener->open.n, sizeof *connected, by_descriptor);
    tl_sockets_hand_over(connected, listener->open.n);
    while (listener->open.n)
        close_connection(listener, 0);
    while (listener->polled.n > 1)
        close(listener->polled.at[--listener->polled.n].fd);
    listener->finished = true;
    return NULL;
}

/* Logs of two runs in one folder would be read as one. */
static int prepare_folder(struct tl_listener *listener, struct tl_error *error)
{
    const char *folder = listener->options->save;
    if ((mkdir(folder, 0777) < 0 && errno != EEXIST) || access(folder, W_OK | X_OK) < 0)
        return tl_fail(error, "cannot save in %s: %s", folder, strerror(errno));
    char *first = saved_path(listener, 0), *posts = tl_format(SAVED_POSTS, folder);
    bool is_used = access(first, F_OK) == 0 || access(posts, F_OK) == 0;
    free(first);
    free(posts);
    return is_used ? tl_fail(error, "%s already holds a capture; save in another folder", folder)
                   : 0;
}

static void prepare_process(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    const struct sigaction stop = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
}

static int start(struct tl_listener *listener, struct tl_error *error)
{
    if (listener->options->save && prepare_folder(listener, error) < 0)
        return -1;
    prepare_process();
    TL_EACH (address, listener->options->addresses) {
        int fd = tl_socket_listen(*address, error);
        if (fd < 0)
            return -1;
        *TL_APPEND(listener->polled) = (struct pollfd){.fd = fd, .events = POLLIN};
    }
    int cause = pthread_create(&listener->thread, NULL, listen_until_done, listener);
    return cause ? tl_fail(error, "cannot listen: %s", strerror(cause)) : 0;
}

struct tl_listener *tl_listener_open(const struct tl_listener_options *options,
                                     struct tl_error *error)
{
    struct tl_listener *listener = tl_alloc(sizeof *listener);
    listener->options = options;
    listener->http = tl_http_new(options->http);
    listener->last = listener->to_hand_out = &listener->first;
    *TL_APPEND(listener->polled) = (struct pollfd){.events = POLLIN};
    if (start(listener, error) == 0)
        return listener;
    while (listener->polled.n > 1)
        close(listener->polled.at[--listener->polled.n].fd);
    tl_http_free(listener->http);
    free(listener->polled.at);
    free(listener);
    return NULL;
}

struct tl_connection *tl_listener_next(struct tl_listener *listener)
{
    struct tl_connection *connection = *listener->to_hand_out;
    if (connection)
        listener->to_hand_out = &connection->next;
    return connection;
}

struct tl_http *tl_listener_http(const struct tl_listener *listener)
{
    return listener->http;
}

bool tl_listener_next_post(struct tl_listener *listener, struct tl_str *body)
{
    bool has_post = tl_http_next(listener->http, body);
    if (!has_post || !listener->options->save || listener->posts_failure)
        return has_post;
    if (!listener->saved_posts) {
        char *path = tl_format(SAVED_POSTS, listener->options->save);
        listener->saved_posts = fopen(path, "wxe");
        free(path);
    }
    FILE *file = listener->saved_posts;
    if (!file || fprintf(file, "%.*s\n", TL_STR_ARG(*body)) < 0 || fflush(file) != 0)
        listener->posts_failure = errno;
    return true;
}

bool tl_listener_finished(const struct tl_listener *listener)
{
    return listener->finished;
}

int tl_listener_close(struct tl_listener *listener, struct tl_error *error)
{
    pthread_join(listener->thread, NULL);
    for (struct tl_connection *connection = listener->first, *next; connection; connection = next) {
        next = connection->next;
        free_connection(connection);
    }
    if (listener->saved_posts && fclose(listener->saved_posts) != 0)
        fail_to_save(listener);
    if ((errno = listener->posts_failure))
        fail_to_save(listener);
    tl_http_free(listener->http);
    int result = listener->failed ? -1 : 0;
    *error = listener->error;
    free(listener->polled.at);
    free(listener->open.at);
    free(listener);
    return result;
}

struct tl_input *tl_connection_input(struct tl_connection *connection)
{
    return connection->input;
}

enum tl_connection_state tl_connection_resume(struct tl_connection *connection)
{
    connection->input->ended = false;
    return connection->state;
}

void tl_connection_ignore(struct tl_connection *connection)
{
    connection->ignored = true;
}
