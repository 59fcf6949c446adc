#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/gzip.h"
#include "base/hash.h"

enum { PIPE_BYTES = 1 << 20 };

struct tl_output {
    int fd;
    const char *name;
    char *target;  /* the path to replace on closing; NULL when writing in place */
    char *staging; /* the name the file has just before that */
    struct tl_gzip *gzip;
    bool staged, replaces;
    bool outlasts_failure;
    int failure;                                      /* the errno that it has outlasted */
    void (*take)(void *context, struct tl_str bytes); /* in place of all the above */
    void *context;
};

static _Noreturn void fail(const struct tl_output *output)
{
    int cause = errno;
    if (output->staged)
        unlink(output->staging);
    tl_die(TL_EXIT_FAILED, "cannot write %s: %s", output->name, strerror(cause));
}

static sigset_t hold_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

/* A nameless file leaves nothing behind however the process ends. NFS and Lustre cannot make one,
 * so there a file loses its name at once, and is copied on closing. */
static void open_beside_target(struct tl_output *output)
{
    char *copy = tl_format("%s", output->target);
    const char *folder = dirname(copy);
    output->staging = tl_format("%s/.tl-output.%" PRIx64, folder, tl_table_seed);
    output->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    free(copy);
    if (output->fd < 0 && errno == EOPNOTSUPP) {
        sigset_t before = hold_signals();
        if ((output->fd = open(output->staging, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666)) >= 0)
            unlink(output->staging);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
}

static void copy_to_staging(struct tl_output *output)
{
    struct stat whole;
    int fd = open(output->staging, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    output->staged = fd >= 0;
    if (fd < 0 || fstat(output->fd, &whole) < 0)
        fail(output);
    fchmod(fd, whole.st_mode & 0777); /* some file systems have no modes */
    for (off_t at = 0; at < whole.st_size;)
        if (sendfile(fd, output->fd, &at, (size_t)(whole.st_size - at)) <= 0)
            fail(output);
    close(output->fd);
    output->fd = fd;
}

/* Signals wait while the file has its staging name. */
static void put_in_place(struct tl_output *output)
{
    char self[64];
    snprintf(self, sizeof self, "/proc/self/fd/%d", output->fd);
    sigset_t before = hold_signals();
    output->staged = linkat(AT_FDCWD, self, AT_FDCWD, output->staging, AT_SYMLINK_FOLLOW) == 0;
    if (!output->staged)
        copy_to_staging(output);
    if (close(output->fd) < 0 || rename(output->staging, output->target) < 0)
        fail(output);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void write_all(void *context, struct tl_str bytes)
{
    struct tl_output *output = context;
    while (bytes.n && !output->failure) {
        ssize_t written = write(output->fd, bytes.p, bytes.n);
        if (written >= 0)
            bytes = tl_str_after(bytes, (size_t)written);
        else if (errno != EINTR && output->outlasts_failure)
            tl_warn("cannot write %s: %s; still receiving, so that the sender is not harmed",
                    output->name, strerror(output->failure = errno));
        else if (errno == EPIPE) /* SIGPIPE is ignored, and `| head` should still end quietly */
            _exit(TL_EXIT_FAILED);
        else if (errno != EINTR)
            fail(output);
    }
}

static void open_path(struct tl_output *output, const char *path)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    output->name = path;
    if (exists && !S_ISREG(old.st_mode)) {
        output->fd = open(path, O_WRONLY | O_CLOEXEC);
    } else {
        output->target = exists ? realpath(path, NULL) : tl_format("%s", path);
        if (!output->target || (exists && access(path, W_OK) < 0))
            fail(output);
        output->replaces = exists;
        open_beside_target(output);
    }
    if (output->fd < 0 || (output->replaces && fchmod(output->fd, old.st_mode & 0777) < 0))
        fail(output);
    if (tl_str_ends(tl_str_of(path), ".gz"))
        output->gzip = tl_gzip_new(write_all, output);
}

void tl_output_open(struct tl_buf *buf, const char *path)
{
    struct tl_output *output = tl_alloc(sizeof *output);
    *output = (struct tl_output){.fd = STDOUT_FILENO, .name = "standard output"};
    *buf = (struct tl_buf){.output = output};
    if (path && strcmp(path, "-") != 0 && strcmp(path, "/dev/stdout") != 0)
        open_path(output, path);
    fcntl(output->fd, F_SETPIPE_SZ, PIPE_BYTES); /* only a pipe takes the hint */
}

void tl_output_open_function(struct tl_buf *buf, void (*take)(void *context, struct tl_str bytes),
                             void *context)
{
    *buf = (struct tl_buf){.output = tl_alloc(sizeof *buf->output)};
    *buf->output = (struct tl_output){.take = take, .context = context};
}

void tl_output_write(struct tl_output *output, struct tl_str bytes)
{
    if (output->take)
        output->take(output->context, bytes);
    else if (output->gzip)
        tl_gzip_add(output->gzip, bytes);
    else
        write_all(output, bytes);
}

bool tl_output_is_function(const struct tl_buf *buf)
{
    return buf->output && buf->output->take;
}

void tl_output_outlast_failure(struct tl_buf *buf)
{
    buf->output->outlasts_failure = true;
}

static void release(struct tl_buf *buf)
{
    free(buf->output->target);
    free(buf->output->staging);
    free(buf->output->gzip);
    free(buf->output);
    tl_buf_free(buf);
}

void tl_output_close(struct tl_buf *buf)
{
    struct tl_output *output = buf->output;
    tl_buf_flush(buf);
    if (output->gzip)
        tl_gzip_finish(output->gzip);
    if ((errno = output->failure))
        fail(output);
    if (output->target)
        put_in_place(output);
    else if (!output->take && close(output->fd) < 0)
        fail(output);
    release(buf);
}

void tl_output_close_unless_replacing(struct tl_buf *buf)
{
    struct tl_output *output = buf->output;
    if (!output->replaces) {
        tl_output_close(buf);
        return;
    }
    tl_warn("%s is left as it was", output->name);
    close(output->fd);
    release(buf);
}

void tl_output_refuse_input(const char *output_path, const char *input_path)
{
    struct stat output, input;
    bool is_stdout = !output_path || strcmp(output_path, "-") == 0;
    if ((is_stdout ? fstat(STDOUT_FILENO, &output) : stat(output_path, &output)) < 0 ||
        !S_ISREG(output.st_mode))
        return;
    if ((strcmp(input_path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(input_path, &input)) < 0)
        return;
    if (output.st_dev == input.st_dev && output.st_ino == input.st_ino)
        tl_die(TL_EXIT_USAGE, "%s is an input; write to another file",
               is_stdout ? "standard output" : output_path);
}
