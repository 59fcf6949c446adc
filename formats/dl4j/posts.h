/* What RemoteUIStatsStorageRouter posts: a JSON object whose `data` is a record in base64. */
#pragma once

#include "base/json_fields.h"
#include "dl4j/workers.h"

#define DL4J_LONGEST_POST (64U << 20)

/* Zero is ready. */
struct dl4j_post {
    struct tl_fields fields;
    struct tl_buf bytes;
    struct dl4j_record record;
};

/* Fills in `post->record` from a padded body. */
enum dl4j_kind dl4j_post_read(struct dl4j_post *post, struct tl_str body);
void dl4j_post_free(struct dl4j_post *post);

/* Appends a body that reads the same and holds no hardware id. False if `body` is malformed. */
bool dl4j_post_anonymise(struct tl_str body, struct tl_buf *line);
