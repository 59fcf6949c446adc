/* CSV as in RFC 4180, in which no cell is a formula to a spreadsheet. */
#pragma once

#include "export/columns.h"

/* Appends the cell and a comma. */
void tl_csv_cell(struct tl_buf *out, const struct tl_datum *datum);
/* Ends a row of one cell or more. */
void tl_csv_end_row(struct tl_buf *out);
