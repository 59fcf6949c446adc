/* The JSON scanner, writer and repair against Jansson and libc, on random and damaged documents. */
#include <inttypes.h>
#include <jansson.h>
#include <math.h>

#include "base/alloc.h"
#include "base/json_repair.h"
#include "base/json_scan.h"
#include "base/json_write.h"
#include "random.h"

enum { ROUNDS = 60000, FLAGS = JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL };

static void add_space(struct tl_buf *text)
{
    static const char *const spaces[] = {"", "", "", " ", "\n                   ", "\t\r\n"};
    tl_buf_puts(text, CHOOSE(spaces));
}

static void add_string(struct tl_buf *text)
{
    static const char *const parts[] = {
        "a",        "sixteen bytes...", "\\\"", "\\\\", "\\n", "\\/", "\\u00e9", "\\ud83d\\ude00",
        "\xC3\xA9", "\xF0\x9F\x98\x80", "}",    "]",    ",",   ":",   "\x7F"};
    tl_buf_putc(text, '"');
    for (size_t count = below(6); count > 0; count--)
        tl_buf_puts(text, CHOOSE(parts));
    tl_buf_putc(text, '"');
}

static void add_value(struct tl_buf *text, int depth)
{
    static const char *const scalars[] = {"true", "false",    "null",         "0",
                                          "-0",   "12345678", "123456789012", "-1.5",
                                          "1e3",  "2.5E-7",   "0.125"};
    size_t kind = below(depth > 4 ? 2 : 4);
    if (kind == 0) {
        tl_buf_puts(text, CHOOSE(scalars));
    } else if (kind == 1) {
        add_string(text);
    } else {
        tl_buf_putc(text, kind == 2 ? '[' : '{');
        for (size_t left = below(4); add_space(text), left > 0; left--) {
            if (kind == 3) {
                add_string(text);
                add_space(text);
                tl_buf_putc(text, ':');
                add_space(text);
            }
            add_value(text, depth + 1);
            add_space(text);
            tl_buf_puts(text, left > 1 ? "," : "");
        }
        tl_buf_putc(text, kind == 2 ? ']' : '}');
    }
}

static void check_same(const json_t *expected, struct tl_str ours, struct tl_str input)
{
    json_t *got = json_loadb(ours.p, ours.n, FLAGS, NULL);
    CHECK(json_equal(expected, got), input);
    json_decref(got);
}

/* Returns whether the document is valid. */
static bool check_document(struct tl_str text, struct tl_buf *out, struct tl_buf *scratch)
{
    const char *end = text.p + text.n, *start = tl_json_space(text.p, end), *stop;
    const char *after = tl_json_skip(start, end, NULL);
    bool accepted = after && tl_json_space(after, end) == end;
    json_error_t error;
    json_t *expected = json_loadb(text.p, text.n, FLAGS, &error);
    /* Jansson also refuses half a surrogate pair and a huge exponent, which are JSON. */
    bool is_strictness = !expected && (strstr(error.text, "invalid Unicode") ||
                                       strstr(error.text, "overflow") || strstr(error.text, "NUL"));
    CHECK(accepted == (expected != NULL) || is_strictness, text);

    out->n = 0;
    if (expected) {
        CHECK(tl_json_copy(start, end, out) == after && !memchr(out->p, '\n', out->n), text);
        check_same(expected, tl_buf_text(out), text);
    } else if (tl_json_repair(start, end, out, &stop)) {
        CHECK(tl_json_skip(out->p, out->p + out->n, NULL) == out->p + out->n, text);
    }
    if (json_is_string(expected)) {
        struct tl_str decoded, wanted = {json_string_value(expected), json_string_length(expected)};
        CHECK(tl_json_string(start, end, scratch, &decoded) && tl_str_eq(decoded, wanted), text);
        out->n = 0;
        tl_buf_string(out, decoded);
        check_same(expected, tl_buf_text(out), text);
    }
    json_decref(expected);
    return accepted;
}

/* Any part of an array or object is unfinished, never malformed. */
static void check_cut(struct tl_str text)
{
    const char *end = text.p + below(text.n), *stop = NULL;
    if (*text.p == '[' || *text.p == '{')
        CHECK(!tl_json_skip(text.p, end, &stop) && stop == end, text);
}

static void check_numbers(struct tl_buf *text)
{
    int64_t number = (int64_t)random_bits() >> below(64), got;
    char digits[TL_LONGEST_NUMBER];
    text->n = 0;
    tl_buf_printf(text, "%" PRId64, number);
    struct tl_str wanted = tl_buf_text(text);
    CHECK(tl_str_eq(tl_str_between(digits, tl_write_int(digits, number)), wanted), wanted);
    CHECK(tl_json_int(wanted.p, wanted.p + wanted.n, &got) && got == number, wanted);

    static const char *const endings[] = {"", "4999", "e0", "0E+0"};
    uint64_t size = (uint64_t)llabs(number);
    text->n = 0;
    tl_buf_printf(text, "%s%" PRIu64 ".%03" PRIu64 "%s", number < 0 ? "-" : "", size / 1000,
                  size % 1000, CHOOSE(endings));
    wanted = tl_buf_text(text);
    CHECK(tl_json_scaled(wanted.p, wanted.p + wanted.n, 3, &got) == wanted.p + wanted.n &&
              got == number,
          wanted);

    double real = ldexp((double)number / (double)(1 + below(1000)), -(int)below(80));
    *tl_write_real(digits, real) = '\0';
    CHECK(strtod(digits, NULL) == real, tl_str_of(digits));
}

int main(void)
{
    static const char damage[] = "\"\\{}[],:0-e. \nx\x01\xC3\xFF";
    struct tl_buf text = {0}, out = {0}, scratch = {0};
    int rejected = 0;
    for (int round = 0; round < ROUNDS; round++) {
        text.n = 0;
        add_value(&text, 0);
        CHECK(check_document(tl_buf_text(&text), &out, &scratch), tl_buf_text(&text));
        check_cut(tl_buf_text(&text));
        text.p[below(text.n)] = damage[below(sizeof damage - 1)];
        rejected += !check_document(tl_buf_text(&text), &out, &scratch);
        check_numbers(&text);
    }
    CHECK(rejected > ROUNDS / 2, TL_STR("the damaged documents"));
    tl_buf_free(&text);
    tl_buf_free(&out);
    tl_buf_free(&scratch);
    return 0;
}
