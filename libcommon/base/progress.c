#include "base/progress.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/input.h"
#include "base/units.h"

enum { WIDTH = 30, FIRST_DELAY_MS = 300, DELAY_MS = 100 };

static struct {
    pthread_t thread;
    int stop;
    bool running;
    _Atomic bool shown;
    uint64_t start, total;
} bar;

static void draw(void)
{
    double done = (double)(tl_input_bytes_read() - bar.start), total = (double)bar.total;
    char filled[WIDTH + 1] = {0};
    bar.shown = true;
    if (total == 0) {
        fprintf(stderr, "\r\033[Kread %s", tl_show_bytes(done).text);
        return;
    }
    done = TL_MIN(done, total);
    memset(filled, '#', (size_t)(WIDTH * done / total));
    fprintf(stderr, "\r\033[K[%-*s] %s of %s%s", WIDTH, filled, tl_show_bytes(done).text,
            tl_show_bytes(total).text, done == total ? ", writing" : "");
}

static void *redraw(void *unused)
{
    struct pollfd stop = {.fd = bar.stop, .events = POLLIN};
    for (int delay = FIRST_DELAY_MS; poll(&stop, 1, delay) <= 0; delay = DELAY_MS)
        draw();
    return unused;
}

void tl_progress_start(uint64_t total)
{
    bar.start = tl_input_bytes_read();
    bar.total = total;
    bar.running = isatty(STDERR_FILENO) && (bar.stop = eventfd(0, EFD_CLOEXEC)) >= 0 &&
                  pthread_create(&bar.thread, NULL, redraw, NULL) == 0;
}

void tl_progress_stop(void)
{
    if (!bar.running)
        return;
    eventfd_write(bar.stop, 1);
    pthread_join(bar.thread, NULL);
    close(bar.stop);
    bar.running = false;
    if (bar.shown)
        fputs("\r\033[K", stderr);
}
