#include "text/page.h"

#include <wchar.h>

#include "base/units.h"
#include "base/utf8.h"

enum { GAP = 2, NARROWEST_TEXT = 24 };

static struct tl_str printable(struct tl_arena *arena, struct tl_str text)
{
    char *shown = tl_arena_alloc(arena, text.n * TL_PRINTABLE_GROWTH + 1);
    return (struct tl_str){shown, tl_utf8_printable(shown, text)};
}

static struct tl_str print_to(struct tl_arena *arena, const char *format, va_list args)
{
    struct tl_buf text = {0};
    tl_buf_vprintf(&text, format, args);
    struct tl_str shown = printable(arena, tl_buf_text(&text));
    tl_buf_free(&text);
    return shown;
}

/* Shortens printable text to at most `limit` columns, and returns how many it takes. */
static size_t clip(struct tl_str *text, size_t limit)
{
    size_t columns = 0, at = 0;
    for (uint32_t code; at < text->n;) {
        size_t length = tl_utf8_decode(text->p + at, text->p + text->n, &code);
        int width = code < 0x80 ? 1 : wcwidth((wchar_t)code);
        width = width < 0 ? 1 : width;
        if (columns + (size_t)width > limit)
            break;
        columns += (size_t)width;
        at += TL_MAX(length, 1);
    }
    text->n = at;
    return columns;
}

static size_t columns_of(struct tl_str text)
{
    return clip(&text, SIZE_MAX);
}

static void put_text(const struct tl_page *page, struct tl_str text)
{
    for (size_t i = 0; i < text.n; i++) {
        /* The last three would make a mention, an issue link and mathematics. */
        if (page->markdown && strchr("\\`*_[]<>|&~!@#$", text.p[i]))
            tl_buf_putc(page->out, '\\');
        tl_buf_putc(page->out, text.p[i]);
        if (page->markdown && text.p[i] == '@')
            tl_buf_puts(page->out, "&#8203;");
    }
}

static void set_tone(const struct tl_page *page, enum tl_tone tone, bool on)
{
    static const char *const codes[] = {
        [TL_STRONG] = "\033[1m", [TL_FAINT] = "\033[2m", [TL_ALARM] = "\033[1;31m"};
    if (tone != TL_PLAIN && page->color)
        tl_buf_puts(page->out, on ? codes[tone] : "\033[0m");
    else if (page->markdown && (tone == TL_STRONG || tone == TL_ALARM))
        tl_buf_puts(page->out, "**");
}

/* Asks for one empty line before whatever comes next, if anything came before. */
static void leave_gap(struct tl_page *page)
{
    page->gap_due = page->started;
}

static void start_block(struct tl_page *page)
{
    if (page->gap_due)
        tl_buf_putc(page->out, '\n');
    page->gap_due = false;
    page->started = true;
}

static void put_paragraph(struct tl_page *page, enum tl_tone tone, const char *lead,
                          struct tl_str text)
{
    size_t indent = strlen(lead), room = page->width > indent + 1 ? page->width - indent : SIZE_MAX;
    if (page->markdown && !*lead)
        leave_gap(page);
    start_block(page);
    tl_buf_puts(page->out, lead);
    while (text.n) {
        struct tl_str line = text;
        clip(&line, room);
        const char *space = line.n < text.n ? memrchr(line.p, ' ', line.n + 1) : NULL;
        if (space > line.p)
            line = tl_str_between(line.p, space);
        set_tone(page, tone, true);
        put_text(page, line);
        set_tone(page, tone, false);
        text = tl_str_after(text, line.n + (space > line.p));
        if (text.n)
            tl_buf_printf(page->out, "\n%*s", (int)indent, "");
    }
    tl_buf_putc(page->out, '\n');
}

void tl_page_heading(struct tl_page *page, const char *format, ...)
{
    struct tl_arena arena = {0};
    va_list args;
    va_start(args, format);
    leave_gap(page);
    put_paragraph(page, page->markdown ? TL_PLAIN : TL_STRONG, page->markdown ? "### " : "",
                  print_to(&arena, format, args));
    va_end(args);
    tl_arena_free(&arena);
}

void tl_page_text(struct tl_page *page, enum tl_tone tone, bool bullet, const char *format, ...)
{
    struct tl_arena arena = {0};
    va_list args;
    va_start(args, format);
    put_paragraph(page, tone, bullet ? "- " : "", print_to(&arena, format, args));
    va_end(args);
    tl_arena_free(&arena);
}

void tl_cell_text(struct tl_grid *grid, struct tl_str text)
{
    struct tl_str shown = printable(&grid->arena, text);
    *TL_APPEND(grid->cells) = shown;
}

void tl_cell(struct tl_grid *grid, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct tl_str shown = print_to(&grid->arena, format, args);
    va_end(args);
    *TL_APPEND(grid->cells) = shown;
}

void tl_cell_time(struct tl_grid *grid, int64_t ns)
{
    tl_cell(grid, "%s", ns == TL_NONE ? "" : tl_show_time((double)ns).text);
}

void tl_cell_count(struct tl_grid *grid, int64_t count)
{
    tl_cell(grid, "%s", count == TL_NONE ? "" : tl_show_count(count).text);
}

void tl_cell_share(struct tl_grid *grid, int64_t part, int64_t whole)
{
    tl_cell(grid, "%s",
            part == TL_NONE || whole <= 0 ? "" : tl_show_percent((double)part, (double)whole).text);
}

static size_t total_width(const struct tl_grid *grid, const size_t *widths, size_t widest_text)
{
    size_t total = 0;
    for (size_t i = 0; i < grid->column_count; i++)
        if (widths[i])
            total += GAP + (grid->columns[i].flags & TL_COLUMN_TEXT ? TL_MIN(widths[i], widest_text)
                                                                    : widths[i]);
    return total - TL_MIN(total, GAP);
}

/* A width of 0 leaves the column out. */
static void choose_widths(const struct tl_page *page, const struct tl_grid *grid, size_t *widths)
{
    size_t count = grid->column_count, widest = 0;
    for (size_t i = 0; i < grid->cells.n; i++)
        widths[i % count] = TL_MAX(widths[i % count], columns_of(grid->cells.at[i]));
    for (size_t i = 0; i < count; i++) {
        widths[i] = widths[i] ? TL_MAX(widths[i], strlen(grid->columns[i].title)) : 0;
        widest = TL_MAX(widest, widths[i]);
    }
    if (!page->width)
        return;
    for (size_t i = count;
         i-- > 0 && total_width(grid, widths, NARROWEST_TEXT + page->width / 8) > page->width;)
        if (grid->columns[i].flags & TL_COLUMN_OPTIONAL)
            widths[i] = 0;
    for (widest = TL_MIN(widest, page->width);
         widest > 8 && total_width(grid, widths, widest) > page->width;)
        widest--;
    for (size_t i = 0; i < count; i++)
        if (grid->columns[i].flags & TL_COLUMN_TEXT)
            widths[i] = TL_MIN(widths[i], widest);
}

static void put_cell(const struct tl_page *page, struct tl_str text, size_t width, bool on_left)
{
    size_t used = columns_of(text);
    bool is_cut = used > width;
    if (is_cut)
        used = clip(&text, width - 3) + 3;
    tl_buf_printf(page->out, "%*s", on_left ? 0 : (int)(width - used), "");
    put_text(page, text);
    tl_buf_printf(page->out, "%s%*s", is_cut ? "..." : "", on_left ? (int)(width - used) : 0, "");
}

/* With no `cells`, the titles. */
static void put_row(const struct tl_page *page, const struct tl_grid *grid, const size_t *widths,
                    const struct tl_str *cells)
{
    struct tl_buf *out = page->out;
    enum tl_tone tone = cells ? TL_PLAIN : TL_FAINT;
    set_tone(page, tone, true);
    size_t start = out->n;
    for (size_t i = 0; i < grid->column_count; i++) {
        if (!widths[i])
            continue;
        tl_buf_puts(out, page->markdown ? "| " : "");
        put_cell(page, cells ? cells[i] : tl_str_of(grid->columns[i].title), widths[i],
                 grid->columns[i].flags & TL_COLUMN_TEXT);
        tl_buf_puts(out, page->markdown ? " " : "  ");
    }
    while (!page->markdown && out->n > start && out->p[out->n - 1] == ' ')
        out->n--;
    set_tone(page, tone, false);
    tl_buf_line(out, page->markdown ? TL_STR("|") : TL_STR(""));
}

void tl_page_grid(struct tl_page *page, struct tl_grid *grid, size_t all_rows)
{
    size_t *widths = tl_alloc(grid->column_count * sizeof *widths),
           rows = grid->cells.n / grid->column_count;
    choose_widths(page, grid, widths);
    if (rows) {
        if (page->markdown)
            leave_gap(page);
        start_block(page);
        put_row(page, grid, widths, NULL);
    }
    for (size_t i = 0; rows && page->markdown && i <= grid->column_count; i++)
        tl_buf_puts(page->out, i == grid->column_count                   ? "|\n"
                               : !widths[i]                              ? ""
                               : grid->columns[i].flags & TL_COLUMN_TEXT ? "|:--"
                                                                         : "|--:");
    for (size_t row = 0; row < rows; row++)
        put_row(page, grid, widths, &grid->cells.at[row * grid->column_count]);
    if (all_rows > rows)
        tl_page_text(page, TL_FAINT, false, "and %s more; see --top",
                     tl_show_count((int64_t)(all_rows - rows)).text);
    free(widths);
    free(grid->cells.at);
    tl_arena_free(&grid->arena);
    *grid = (struct tl_grid){.columns = grid->columns, .column_count = grid->column_count};
}
