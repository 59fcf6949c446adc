/* From DL4J's records to sources: one for each worker of each session. */
#pragma once

#include "dl4j/record.h"
#include "order/recorder.h"

struct dl4j_workers;

/* With `is_live`, each update is written as soon as it is added. */
struct dl4j_workers *dl4j_workers_new(struct tl_job *job, const char *file, bool is_live);
/* Reports a malformed record as damage at `place`. */
void dl4j_workers_add(struct dl4j_workers *workers, enum dl4j_kind kind,
                      const struct dl4j_record *record, const struct tl_place *place);
/* Damage to the input as a whole. The first is reported, under the constant `what`. */
void dl4j_workers_damage(struct dl4j_workers *workers, const char *what,
                         const struct tl_place *place, const char *message);
/* Writes the sources and frees `workers`. */
void dl4j_workers_close(struct dl4j_workers *workers);
