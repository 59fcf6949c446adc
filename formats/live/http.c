#include "live/http.h"

#include <dlfcn.h>
#include <microhttpd.h>
#include <unistd.h>

#include "base/spool.h"

enum { BODIES_HELD = 4 };

/* The library brings a dozen others for TLS, which take longer to load than a small trace takes to
 * decode. So only a listener loads it. */
#define LIBRARY "libmicrohttpd.so.12"
/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(add_connection) X(create_response_from_buffer) X(destroy_response) X(get_connection_info)    \
    X(lookup_connection_value) X(queue_response) X(start_daemon) X(stop_daemon)
/* clang-format on */

static struct {
#define X(name) __typeof__(MHD_##name) *(name);
    FUNCTIONS(X)
#undef X
} mhd;

static void load_library(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library)
        tl_die(TL_EXIT_FAILED, "cannot listen: %s", dlerror());
#define X(name) mhd.name = dlsym(library, "MHD_" #name);
    FUNCTIONS(X)
#undef X
}

struct tl_http {
    struct tl_http_options options;
    struct MHD_Daemon *daemon;
    struct tl_spool spool;
    struct tl_input *lines;
    int64_t taken;
    size_t held; /* in unfinished bodies */
    struct tl_live_faults *faults;
    _Atomic int64_t count, connections;
    _Atomic bool stopping;
};

/* One for each connection. */
struct exchange {
    struct tl_buf body;
    bool is_unanswered;
};

/* A body without its request is refused here too. Taken for a log, it would be saved as it is. */
bool tl_http_recognises(struct tl_str first)
{
    static const char *const methods[] = {"POST", "GET ", "HEAD", "PUT ", "OPTI", "PATC",
                                          "DELE", "CONN", "TRAC", "PRI ", "post"};
    return tl_str_index(first, methods, TL_COUNT(methods)) >= 0 || tl_str_starts(first, "{\"");
}

static struct exchange *exchange_of(struct MHD_Connection *connection)
{
    return mhd.get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void conclude(struct tl_http *http, struct exchange *exchange)
{
    http->held -= exchange->body.n;
    tl_buf_free(&exchange->body);
    *exchange = (struct exchange){0};
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode code)
{
    struct tl_http *http = context;
    struct exchange *exchange = *state;
    (void)connection;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = exchange = tl_alloc(sizeof *exchange);
        exchange->is_unanswered = true;
    } else if (exchange) {
        http->faults->counts[TL_BROKEN_REQUEST] += exchange->is_unanswered && !http->stopping;
        conclude(http, exchange);
        free(exchange);
        http->connections--;
    }
}

static void *on_request_line(void *context, const char *uri, struct MHD_Connection *connection)
{
    (void)context;
    (void)uri;
    exchange_of(connection)->is_unanswered = true;
    return NULL;
}

static enum MHD_Result answer(struct tl_http *http, struct MHD_Connection *connection,
                              unsigned status, const char *text)
{
    conclude(http, exchange_of(connection));
    struct MHD_Response *response =
        mhd.create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT);
    enum MHD_Result result = mhd.queue_response(connection, status, response);
    mhd.destroy_response(response);
    return result;
}

static enum MHD_Result on_headers(struct tl_http *http, struct MHD_Connection *connection,
                                  const char *method)
{
    const char *length = mhd.lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Length");
    if (strcmp(method, "POST") != 0)
        return answer(http, connection, MHD_HTTP_METHOD_NOT_ALLOWED,
                      "tl-decode only receives here. The report is the file that -o names.\n");
    /* Any web page can make a browser post to this machine. */
    if (mhd.lookup_connection_value(connection, MHD_HEADER_KIND, "Origin"))
        return answer(http, connection, MHD_HTTP_FORBIDDEN, "Web pages may not post here.\n");
    if (!length || strtoull(length, NULL, 10) <= http->options.longest_body)
        return MHD_YES;
    http->faults->counts[TL_OVERSIZED_REQUEST]++;
    return answer(http, connection, MHD_HTTP_CONTENT_TOO_LARGE, "The body is too large.\n");
}

static enum MHD_Result on_part(struct tl_http *http, struct exchange *exchange, struct tl_str part)
{
    size_t longest = http->options.longest_body, length = exchange->body.n + part.n;
    /* When memory is short it is the large bodies that go. */
    if (length > longest || (http->held > BODIES_HELD * longest && length > longest / 64)) {
        http->faults->counts[TL_OVERSIZED_REQUEST]++;
        conclude(http, exchange);
        return MHD_NO;
    }
    tl_buf_add(&exchange->body, part);
    http->held += part.n;
    return MHD_YES;
}

static enum MHD_Result on_body(struct tl_http *http, struct MHD_Connection *connection)
{
    struct tl_buf line = {0};
    bool is_admitted = http->options.admit(tl_buf_text(&exchange_of(connection)->body), &line);
    if (is_admitted) {
        tl_buf_putc(&line, '\n');
        tl_spool_write(&http->spool, tl_buf_text(&line));
        http->count++;
    } else {
        http->faults->counts[TL_MALFORMED_REQUEST]++;
    }
    tl_buf_free(&line);
    return is_admitted ? answer(http, connection, MHD_HTTP_OK, "")
                       : answer(http, connection, MHD_HTTP_BAD_REQUEST, "The body is no record.\n");
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *count, void **seen)
{
    (void)url;
    (void)version;
    struct tl_str part = {bytes, *count};
    *count = 0;
    if (*seen)
        return part.n ? on_part(context, exchange_of(connection), part)
                      : on_body(context, connection);
    *seen = context;
    return on_headers(context, connection, method);
}

struct tl_http *tl_http_new(const struct tl_http_options *options, struct tl_live_faults *faults)
{
    load_library();
    struct tl_http *http = tl_alloc(sizeof *http);
    http->options = *options;
    http->faults = faults;
    http->spool = TL_SPOOL;
    http->lines = tl_spool_input(&http->spool, "POST");
    return http;
}

/* The daemon's own limit would close connections without a word, so it is set out of reach. */
static struct MHD_Daemon *start_daemon(struct tl_http *http)
{
    return mhd.start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_USE_ITC,
                            0, NULL, NULL, on_request, http, MHD_OPTION_NOTIFY_CONNECTION,
                            on_connection, http, MHD_OPTION_URI_LOG_CALLBACK, on_request_line, http,
                            MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)TL_STALL_SECONDS,
                            MHD_OPTION_CONNECTION_LIMIT, 2U * TL_MOST_HTTP_CONNECTIONS,
                            MHD_OPTION_END);
}

void tl_http_serve(struct tl_http *http, int fd)
{
    struct sockaddr_storage peer;
    socklen_t length = sizeof peer;
    if (!http->daemon)
        http->daemon = start_daemon(http);
    bool is_full = http->connections >= TL_MOST_HTTP_CONNECTIONS;
    if (is_full || !http->daemon || getpeername(fd, (struct sockaddr *)&peer, &length) < 0) {
        close(fd);
        http->faults->counts[is_full ? TL_SURPLUS_REQUEST : TL_BROKEN_REQUEST]++;
    } else if (mhd.add_connection(http->daemon, fd, (struct sockaddr *)&peer, length)) {
        http->connections++;
    } else { /* it has closed the socket */
        http->faults->counts[TL_BROKEN_REQUEST]++;
    }
}

void tl_http_stop(struct tl_http *http)
{
    http->stopping = true;
    if (http->daemon)
        mhd.stop_daemon(http->daemon);
    http->daemon = NULL;
}

void tl_http_free(struct tl_http *http)
{
    tl_input_close(http->lines);
    tl_spool_free(&http->spool);
    free(http);
}

int64_t tl_http_count(const struct tl_http *http)
{
    return http->count;
}

bool tl_http_next(struct tl_http *http, struct tl_str *body)
{
    if (http->taken == http->count)
        return false;
    http->taken++;
    http->lines->ended = false;
    return tl_input_line(http->lines, SIZE_MAX, body);
}
