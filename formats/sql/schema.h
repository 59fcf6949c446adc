/* The columns that each record type is known to have, and which of them a query names. */
#pragma once

#include "base/str.h"

struct sql_known_table {
    const char *name;
    const char *columns; /* parted by spaces */
    bool is_declaration; /* repeats add to the row that has their first column */
    bool is_result;      /* of a stage */
};

/* Ends with a row that has no name. */
extern const struct sql_known_table sql_known_tables[];

/* Whether `word` stands in `sql` as a whole word, in any case. Strings and comments count, which
 * only loads more than is needed. */
bool sql_mentions(const char *sql, struct tl_str word);
/* Whether `sql` may read columns that it does not name. */
bool sql_has_wildcard(const char *sql);
