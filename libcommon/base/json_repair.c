#include "base/json_repair.h"

#include <strings.h>

#include "base/json_scan.h"
#include "base/json_write.h"

enum { LONGEST_KEY = 256, MOST_RAW_QUOTES = 64 };

enum place { IN_KEY, IN_MEMBER, IN_ARRAY };

struct repair {
    const char *p, *end;
    struct tl_buf *out;
};

static char peek(struct repair *repair)
{
    repair->p = tl_json_space(repair->p, repair->end);
    return repair->p < repair->end ? *repair->p : '\0';
}

/* Where the text runs out, what follows cannot be ruled out, so these say yes. */
static bool looks_like_key(const char *p, const char *end)
{
    if (p >= end)
        return true;
    if (*p != '"')
        return *p == '}';
    for (const char *quote = p + 1; quote < p + LONGEST_KEY && *quote != '\n'; quote++) {
        const char *after = quote < end ? tl_json_space(quote + 1, end) : end;
        if (after >= end || (*quote == '"' && *after == ':'))
            return true;
        if (*quote == '"' && *after == ',')
            break;
    }
    return false;
}

static bool quote_closes(const char *quote, const char *end, enum place place)
{
    const char *p = tl_json_space(quote + 1, end);
    const char *next = p < end ? tl_json_space(p + 1, end) : end;
    if (p >= end)
        return true;
    if (place == IN_KEY)
        return *p == ':';
    if (*p == ',')
        return place == IN_ARRAY || looks_like_key(next, end);
    return *p == (place == IN_ARRAY ? ']' : '}') && (next >= end || strchr(",]}{", *next));
}

/* A string that lost its closing quote would otherwise run on through the next object. */
static bool starts_next_object(const char *start, const char *quote)
{
    const char *p = quote - 1;
    for (const char *wanted = "{,}"; *wanted; wanted++, p--) {
        while (p > start && tl_json_is_space(*p))
            p--;
        if (p <= start || *p != *wanted)
            return false;
    }
    return true;
}

static bool repair_string(struct repair *repair, enum place place)
{
    const char *start = repair->p, *end = repair->end;
    const char *after = tl_json_skip_string(start, end);
    if (after && quote_closes(after - 1, end, place)) {
        tl_buf_add(repair->out, tl_str_between(start, after));
        repair->p = after;
        return true;
    }
    /* The producer escaped nothing here, so its backslashes are text too. */
    const char *quote = start;
    for (int seen = 0; seen < MOST_RAW_QUOTES; seen++) {
        quote = memchr(quote + 1, '"', (size_t)(end - quote - 1));
        if (!quote) {
            repair->p = end;
            return false;
        }
        if (quote_closes(quote, end, place)) {
            tl_buf_string(repair->out, tl_str_between(start + 1, quote));
            repair->p = quote + 1;
            return true;
        }
        if (starts_next_object(start, quote))
            break;
    }
    return false;
}

static bool repair_bare_value(struct repair *repair)
{
    static const char *const words[] = {"inf", "infinity", "nan", "nan(ind)"};
    const char *start = repair->p, *after = start;
    while (after < repair->end && after - start < LONGEST_KEY && !tl_json_is_space(*after) &&
           !strchr(",]}", *after))
        after++;
    if (after >= repair->end) {
        repair->p = after;
        return false;
    }
    struct tl_str text = tl_str_between(start, after);
    struct tl_str word = tl_str_after(text, *start == '-' || *start == '+');
    bool known = false;
    for (size_t i = 0; i < TL_COUNT(words); i++)
        known |= word.n == strlen(words[i]) && strncasecmp(word.p, words[i], word.n) == 0;
    if (known)
        tl_buf_string(repair->out, text);
    else if (tl_json_skip(start, after, NULL) == after)
        tl_buf_add(repair->out, text);
    else
        return false;
    repair->p = after;
    return true;
}

static bool take(struct repair *repair, char wanted)
{
    if (peek(repair) != wanted)
        return false;
    tl_buf_putc(repair->out, *repair->p++);
    return true;
}

static bool repair_value(struct repair *repair, enum place place, int depth)
{
    char first = peek(repair);
    if (first == '"')
        return repair_string(repair, place);
    if (first != '{' && first != '[')
        return repair_bare_value(repair);
    char closer = (char)(first + 2);
    if (depth == TL_JSON_DEEPEST)
        return false;
    take(repair, first);
    while (!take(repair, closer)) {
        if (first == '{' &&
            !(peek(repair) == '"' && repair_string(repair, IN_KEY) && take(repair, ':')))
            return false;
        if (!repair_value(repair, first == '{' ? IN_MEMBER : IN_ARRAY, depth + 1))
            return false;
        if (!take(repair, ','))
            return take(repair, closer);
        if (peek(repair) == closer)
            repair->out->n--;
    }
    return true;
}

const char *tl_json_repair(const char *p, const char *end, struct tl_buf *out, const char **stop)
{
    struct repair repair = {p, end, out};
    if (repair_value(&repair, IN_MEMBER, 0))
        return repair.p;
    *stop = repair.p;
    return NULL;
}
