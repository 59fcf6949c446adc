#include "live/saving.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

#define CONNECTION_PATH "%s/connection-%lld.bin"
#define POSTS_PATH "%s/posts.ndjson"

static int explain(const char *folder, int cause, struct tl_error *error)
{
    return tl_fail(error, "cannot save in %s: %s", folder, strerror(cause));
}

static void note_failure(struct tl_saving *saving)
{
    atomic_compare_exchange_strong(&saving->failure, &(int){0}, errno);
}

/* Logs of two runs in one folder would be read as one. */
int tl_saving_open(struct tl_saving *saving, const char *folder, struct tl_error *error)
{
    *saving = (struct tl_saving){folder, .posts_fd = -1};
    if (!folder)
        return 0;
    if ((mkdir(folder, 0777) < 0 && errno != EEXIST) || access(folder, W_OK | X_OK) < 0)
        return explain(folder, errno, error);
    char *first = tl_format(CONNECTION_PATH, folder, 0LL), *posts = tl_format(POSTS_PATH, folder);
    bool is_used = access(first, F_OK) == 0 || access(posts, F_OK) == 0;
    free(first);
    free(posts);
    return is_used ? tl_fail(error, "%s already holds a capture; save in another folder", folder)
                   : 0;
}

int tl_saving_close(struct tl_saving *saving, struct tl_error *error)
{
    tl_saving_end_file(saving, &saving->posts_fd);
    return saving->failure ? explain(saving->folder, saving->failure, error) : 0;
}

static int create(struct tl_saving *saving, const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        note_failure(saving);
    return fd;
}

char *tl_saving_start_connection(struct tl_saving *saving, int64_t number, int *fd)
{
    *fd = -1;
    if (!saving->folder)
        return tl_format("connection-%lld", (long long)number);
    char *path = tl_format(CONNECTION_PATH, saving->folder, (long long)number);
    *fd = create(saving, path);
    return path;
}

void tl_saving_write(struct tl_saving *saving, int *fd, struct tl_str bytes)
{
    while (*fd >= 0 && bytes.n) {
        ssize_t written = write(*fd, bytes.p, bytes.n);
        if (written >= 0) {
            bytes = tl_str_after(bytes, (size_t)written);
        } else if (errno != EINTR) {
            note_failure(saving);
            tl_saving_end_file(saving, fd);
        }
    }
}

void tl_saving_end_file(struct tl_saving *saving, int *fd)
{
    if (*fd >= 0 && close(*fd) < 0)
        note_failure(saving);
    *fd = -1;
}

void tl_saving_add_post(struct tl_saving *saving, struct tl_str body)
{
    if (saving->folder && saving->posts_fd < 0 && !saving->failure) {
        char *path = tl_format(POSTS_PATH, saving->folder);
        saving->posts_fd = create(saving, path);
        free(path);
    }
    tl_saving_write(saving, &saving->posts_fd, body);
    tl_saving_write(saving, &saving->posts_fd, TL_STR("\n"));
}
