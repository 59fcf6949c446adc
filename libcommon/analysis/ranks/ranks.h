/* The part of tl-flowpair that is about training: passes, waits, collectives and stragglers.
 *
 * What one source can tell alone is worked out when it ends, and later runs take it from `pass` and
 * `rank_stat`. What needs several sources is drawn afresh each time. */
#pragma once

#include "analysis/flows/clocks.h"
#include "analysis/flows/match.h"
#include "analysis/stages.h"

#define TL_FLOWPAIR_STAGE "flowpair"

/* Ends that are ready for pairing go to `ends`. `matcher` gets those that are settled here. */
struct tl_ranks *tl_ranks_new(struct tl_reader *reader, const struct tl_stage_options *options,
                              struct tl_ends *ends, const struct tl_matcher *matcher);
/* Each returns whether it took the end, or consumed the record. */
bool tl_ranks_take_end(struct tl_ranks *ranks, const struct tl_end *end);
bool tl_ranks_take_record(struct tl_ranks *ranks, const struct tl_record *record);
/* At the end of the input, hands over every end that is still held. */
void tl_ranks_release_ends(struct tl_ranks *ranks);
/* Learns of a pair. Returns false if the options leave its flow out. */
bool tl_ranks_on_pair(struct tl_ranks *ranks, const struct tl_end *send, const struct tl_end *recv);
void tl_ranks_write(struct tl_ranks *ranks, const struct tl_clocks *clocks, struct tl_buf *out);
void tl_ranks_free(struct tl_ranks *ranks);
