#include "base/progress.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/input.h"
#include "base/units.h"

enum { WIDTH = 30, FIRST_DELAY_US = 300000, DELAY_US = 100000 };

static struct {
    pthread_t thread;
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
    for (usleep(FIRST_DELAY_US);; usleep(DELAY_US))
        draw();
    return unused;
}

void tl_progress_start(uint64_t total)
{
    bar.start = tl_input_bytes_read();
    bar.total = total;
    bar.running = isatty(STDERR_FILENO) && pthread_create(&bar.thread, NULL, redraw, NULL) == 0;
}

void tl_progress_stop(void)
{
    if (!bar.running)
        return;
    pthread_cancel(bar.thread);
    pthread_join(bar.thread, NULL);
    bar.running = false;
    if (bar.shown)
        fputs("\r\033[K", stderr);
}
