/* Quantities as people read and type them. */
#pragma once

#include "base/str.h"

/* Returned by value, so that `tl_show_time(ns).text` can be an argument of printf. */
struct tl_shown {
    char text[40];
};

struct tl_shown tl_show_time(double ns);      /* 1.25 ms */
struct tl_shown tl_show_bytes(double bytes);  /* 3.50 MiB */
struct tl_shown tl_show_count(int64_t count); /* 12,345 */
struct tl_shown tl_show_percent(double part, double whole);
/* In whatever a record gives as its `unit`, which may be absent. */
struct tl_shown tl_show_amount(double amount, struct tl_str unit);
/* "s" unless `count` is 1. */
const char *tl_plural(int64_t count);

/* Each is false unless the whole text is such a quantity. */
bool tl_parse_time(const char *text, int64_t *ns);     /* 1.5s, 200ms; 0 needs no unit */
bool tl_parse_bytes(const char *text, int64_t *bytes); /* 64M, 1.5GB, 4096 */
bool tl_parse_count(const char *text, int64_t *count); /* not negative */
