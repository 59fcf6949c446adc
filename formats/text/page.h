/* Headings, sentences and aligned tables, for a terminal, a file or Markdown. All text given here
 * may come from a trace, and is written so that it stays text. */
#pragma once

#include "base/alloc.h"
#include "base/buf.h"

struct tl_page {
    struct tl_buf *out;
    size_t width; /* in columns; 0 for no limit */
    bool color, markdown;
    bool started, gap_due;
};

enum tl_tone { TL_PLAIN, TL_STRONG, TL_FAINT, TL_ALARM };

void tl_page_heading(struct tl_page *page, const char *format, ...) TL_PRINTF(2);
/* A paragraph, wrapped to the page. `bullet` makes it a list item. */
void tl_page_text(struct tl_page *page, enum tl_tone tone, bool bullet, const char *format, ...)
    TL_PRINTF(4);

enum {
    TL_COLUMN_TEXT = 1,     /* on the left, and shortened if the page is narrow */
    TL_COLUMN_OPTIONAL = 2, /* dropped, from the right, if the page is narrow */
};

struct tl_column {
    const char *title;
    int flags;
};

/* Set `columns` and `column_count`, then add cells row by row. A column with no text in any row is
 * left out. Put the longest text last. */
struct tl_grid {
    const struct tl_column *columns;
    size_t column_count;
    TL_VEC(struct tl_str) cells;
    struct tl_arena arena;
};

#define TL_GRID(all) ((struct tl_grid){.columns = (all), .column_count = TL_COUNT(all)})

void tl_cell_text(struct tl_grid *grid, struct tl_str text);
void tl_cell(struct tl_grid *grid, const char *format, ...) TL_PRINTF(2);
/* Each leaves the cell empty for TL_NONE. */
void tl_cell_time(struct tl_grid *grid, int64_t ns);
void tl_cell_count(struct tl_grid *grid, int64_t count);
void tl_cell_share(struct tl_grid *grid, int64_t part, int64_t whole);

/* Writes and frees the grid. If `all_rows` is more than it holds, says how many are left out. */
void tl_page_grid(struct tl_page *page, struct tl_grid *grid, size_t all_rows);
