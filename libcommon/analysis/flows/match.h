/* The one mechanism that pairs ends, whatever they are ends of.
 *
 * Among the ends of a key, in stream order, a send owns the receives up to the next send, and a
 * relay both receives and sends. If the key has a single send, order does not matter, since clocks
 * may disagree. Sends that are in flight together cannot be told apart, and pair with nothing. */
#pragma once

#include "analysis/flows/ends.h"

struct tl_matcher {
    /* An end that an earlier run counted as unpaired, before it is tried again. */
    void (*retry)(void *context, const struct tl_end *end);
    void (*pair)(void *context, const struct tl_end *send, const struct tl_end *recv);
    void (*leave)(void *context, const struct tl_end *end);
    void *context;
};

/* Takes every end out of `ends`, and hands each to the matcher. */
void tl_match_ends(struct tl_ends *ends, const struct tl_matcher *matcher);
