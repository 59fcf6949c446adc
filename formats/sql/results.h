/* Runs SQL and writes the rows that it gives. */
#pragma once

#include <sqlite3.h>

#include "base/buf.h"

enum sql_layout { SQL_NDJSON, SQL_TABLE, SQL_CSV };

/* Runs each statement in turn. False at the first that fails; sqlite3_errmsg says why. */
bool sql_run(sqlite3 *handle, const char *sql, enum sql_layout layout, struct tl_buf *out);
