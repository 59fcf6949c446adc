/* Reads ahead on a second thread, a block of whole lines at a time, and prepares the block's
 * stretches as far as that can be done without the catalog.
 *
 * It stops before anything unusual: the end, a failure, a line longer than a block. */
#pragma once

#include "base/input.h"
#include "stream/stretch.h"

/* `source` is the scout's until tl_scout_text has returned NULL. `kinds` has a bit for each kind of
 * event that is worth preparing. NULL if no thread is to be had. */
struct tl_scout *tl_scout_start(struct tl_input *source, struct tl_recents *recents,
                                unsigned kinds);
/* The lines that come next, or NULL if the scout has stopped. Earlier lines are no longer valid. If
 * the caller `may_help`, it takes on a later block rather than wait, even if that is slow to come.
 */
struct tl_input *tl_scout_text(struct tl_scout *scout, unsigned kinds, bool may_help);
/* Takes the stretch that those lines start with, if there is one. */
struct tl_stretch *tl_scout_stretch(struct tl_scout *scout);
void tl_scout_free(struct tl_scout *scout);
