/* A progress bar on stderr, shown only on a terminal and only for work that takes a while. */
#pragma once

#include <stdint.h>

/* Follows the bytes read from inputs from now on. `total` is 0 if unknown. */
void tl_progress_start(uint64_t total);
/* Erases the bar. */
void tl_progress_stop(void);
