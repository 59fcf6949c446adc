/* FileStatsStorage: a MapDB 3 store. Every report is a record of its own that names its session
 * and worker, so walking the record index finds them all and the maps need no decoding. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/spill.h"
#include "dl4j/workers.h"
#include "format.h"

enum {
    RECORD_COUNT_AT = 32,
    FIRST_PAGE_AT = 32856, /* as if it had the layout of later pages, but for one more word */
    PAGE_BYTES = 1 << 20,
    LINKED = 8,
    DELETED = 0xFFFE,
    SMALLEST_STORED = 6,
    CLASS_BYTES = 4,
    WINDOW_BYTES = 64 << 10,
    LONGEST_RECORD = 256 << 20,
};

#define OFFSET_BITS UINT64_C(0x0000FFFFFFFFFFF0)

struct store {
    struct dl4j_workers *workers;
    int fd;
    uint64_t unread; /* no two records overlap, which bounds what links can lead to */
    struct tl_buf page, window, linked;
    uint64_t window_at;
    struct dl4j_record record;
};

static struct tl_str read_at(const struct store *store, struct tl_buf *buf, uint64_t at,
                             size_t count)
{
    buf->n = 0;
    ssize_t got = pread(store->fd, tl_buf_room(buf, count), count, (off_t)at);
    buf->n = got > 0 ? (size_t)got : 0;
    return tl_buf_text(buf);
}

/* Records mostly follow one another, so one read serves several. Short if the file ends first. */
static struct tl_str chunk_at(struct store *store, uint64_t at, size_t count)
{
    if (at < store->window_at || at + count > store->window_at + store->window.n) {
        bool follows = at - store->window_at < 2 * store->window.n;
        read_at(store, &store->window, at, follows ? WINDOW_BYTES : count);
        store->window_at = at;
    }
    struct tl_str chunk = tl_str_after(tl_buf_text(&store->window), at - store->window_at);
    chunk.n = TL_MIN(chunk.n, count);
    return chunk;
}

/* Absent if it cannot be read. */
static struct tl_str read_record(struct store *store, uint64_t entry)
{
    for (store->linked.n = 0; store->linked.n < LONGEST_RECORD;) {
        size_t size = entry >> 48;
        struct tl_cursor in = {chunk_at(store, entry & OFFSET_BITS, size), false};
        if (in.rest.n < size || size > store->unread)
            break;
        store->unread -= size;
        bool is_last = !(entry & LINKED);
        if (is_last && !store->linked.n)
            return in.rest;
        entry = is_last ? 0 : tl_take_big(&in, 8);
        tl_buf_add(&store->linked, in.rest);
        if (is_last)
            return tl_buf_text(&store->linked);
        if (in.failed)
            break;
    }
    return TL_NO_STR;
}

static void read_entry(struct store *store, uint64_t entry)
{
    const struct tl_place place = {.offset = entry & OFFSET_BITS};
    if (entry >> 48 >= DELETED || (entry >> 48 < SMALLEST_STORED && !(entry & LINKED)))
        return;
    struct tl_str bytes = read_record(store, entry);
    if (!bytes.p)
        dl4j_workers_damage(store->workers, "bad_index", &place,
                            store->linked.n >= LONGEST_RECORD
                                ? "a record should be 256 MiB at most"
                                : "a record should lie inside the file, apart from the others");
    else if (bytes.n > CLASS_BYTES)
        dl4j_workers_add(store->workers,
                         dl4j_read(tl_str_after(bytes, CLASS_BYTES), &store->record),
                         &store->record, &place);
}

static void walk_index(struct store *store)
{
    struct tl_cursor in = {read_at(store, &store->page, RECORD_COUNT_AT, 8), false};
    uint64_t left = tl_take_big(&in, 8) >> 3, page = FIRST_PAGE_AT;
    for (bool failed = in.failed; left || failed;) {
        if (failed) {
            dl4j_workers_damage(store->workers, "truncated", &(struct tl_place){.offset = page},
                                "the record index ends early");
            return;
        }
        size_t length = PAGE_BYTES - page % PAGE_BYTES;
        in = tl_cursor_at(read_at(store, &store->page, page, length), 8);
        uint64_t next = tl_take_big(&in, 8) & ~UINT64_C(0xFFFF);
        tl_take_bytes(&in, page == FIRST_PAGE_AT ? 8 : 0);
        for (; left && in.rest.n >= 8; left--)
            read_entry(store, tl_take_big(&in, 8));
        failed = left && (store->page.n < length || next <= page || next % PAGE_BYTES);
        page = failed ? page + store->page.n : next;
    }
}

/* The index points anywhere, so what is compressed or piped goes to a temporary file first. */
static int copy_to_file(struct tl_input *input)
{
    int fd = tl_temporary_file();
    for (struct tl_str bytes; (bytes = tl_input_peek(input, 1)).n;) {
        ssize_t written = write(fd, bytes.p, bytes.n);
        if (written < 0)
            tl_die(TL_EXIT_FAILED, "cannot write a temporary file: %s", strerror(errno));
        tl_input_skip(input, (size_t)written);
    }
    return fd;
}

static void decode(struct tl_decoding *decoding)
{
    struct tl_input *input = tl_file_open(decoding, decoding->files.at);
    if (!input)
        return;
    struct stat status;
    bool is_plain = fstat(input->fd, &status) == 0 && S_ISREG(status.st_mode);
    struct store store = {.workers = dl4j_workers_new(&decoding->job, input->name, false),
                          .fd = is_plain ? input->fd : copy_to_file(input)};
    store.unread = is_plain ? (uint64_t)status.st_size : input->offset;
    if (input->failed)
        dl4j_workers_damage(store.workers, "unreadable",
                            &(struct tl_place){.offset = input->offset}, input->error.text);
    walk_index(&store);
    if (!is_plain)
        close(store.fd);
    tl_input_close(input);
    tl_buf_free(&store.page);
    tl_buf_free(&store.window);
    tl_buf_free(&store.linked);
    dl4j_workers_close(store.workers);
}

static bool sniff(struct tl_str head, const char *path)
{
    (void)path;
    return head.n > RECORD_COUNT_AT + 8 && tl_str_starts(head, "\x4A\x03") &&
           !tl_load32(head.p + RECORD_COUNT_AT);
}

const struct tl_format tl_format_dl4j = {.name = "dl4j", .sniff = sniff, .decode = decode};
