/* Makes each record stand alone, by adding what its track, source and node declare. */
#pragma once

#include "stream/stage.h"

/* The stage writes the records it changes straight to `out`. */
struct tl_stage *tl_names_new(struct tl_reader *reader, struct tl_buf *out);
/* Writes any record, in any layout, with the fields that it lacks. `fields` is `line` parsed. */
void tl_names_join(struct tl_stage *stage, struct tl_str line, struct tl_fields *fields);
