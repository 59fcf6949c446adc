/* Reads a file ahead on a second thread, a block of whole lines at a time, and prepares the block's
 * stretches as far as that can be done without the catalog. The reader's own thread joins in
 * whenever it would have to wait.
 *
 * It stops before anything unusual: the end, a failure, a line longer than a block. */
#pragma once

#include "base/input.h"
#include "stream/stretch.h"

/* `source` is the scout's until tl_scout_text has returned NULL. NULL if no thread is to be had. */
struct tl_scout *tl_scout_start(struct tl_input *source, struct tl_recents *recents,
                                unsigned kinds);
/* The lines that come next, or NULL if the scout has stopped. `kinds` has a bit for each kind of
 * event that is worth preparing. What was borrowed from earlier lines must no longer be in use. */
struct tl_input *tl_scout_text(struct tl_scout *scout, unsigned kinds);
/* Takes the stretch that those lines start with, if there is one. */
struct tl_stretch *tl_scout_stretch(struct tl_scout *scout);
void tl_scout_free(struct tl_scout *scout);
