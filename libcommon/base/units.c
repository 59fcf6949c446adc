#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

struct unit {
    const char *name;
    double size;
};

static struct tl_shown show(double amount, const struct unit *units, size_t count)
{
    size_t at = 0;
    while (at + 1 < count && fabs(amount) >= units[at + 1].size * 0.9995)
        at++;
    double scaled = amount / units[at].size;
    int decimals = at == 0 || fabs(scaled) >= 99.95 ? 0 : fabs(scaled) >= 9.995 ? 1 : 2;
    struct tl_shown shown;
    snprintf(shown.text, sizeof shown.text, fabs(scaled) < 1e15 ? "%.*f %s" : "%.*e %s", decimals,
             scaled, units[at].name);
    return shown;
}

struct tl_shown tl_show_time(double ns)
{
    static const struct unit units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    return show(ns, units, TL_COUNT(units));
}

struct tl_shown tl_show_bytes(double bytes)
{
    static const struct unit units[] = {
        {"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    return show(bytes, units, TL_COUNT(units));
}

struct tl_shown tl_show_count(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    struct tl_shown shown;
    char *out = shown.text;
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    *out = '\0';
    return shown;
}

struct tl_shown tl_show_percent(double part, double whole)
{
    struct tl_shown shown = {"-"};
    if (whole != 0)
        snprintf(shown.text, sizeof shown.text, "%.1f%%", 100 * part / whole);
    return shown;
}

struct tl_shown tl_show_amount(double amount, struct tl_str unit)
{
    if (tl_str_is(unit, "bytes"))
        return tl_show_bytes(amount);
    if (tl_str_is(unit, "ns"))
        return tl_show_time(amount);
    struct tl_shown shown;
    if (fabs(amount) < 1e15 && amount == (double)(int64_t)amount)
        shown = tl_show_count((int64_t)amount);
    else
        snprintf(shown.text, sizeof shown.text, "%.5g", amount);
    size_t length = strlen(shown.text);
    if (unit.n)
        snprintf(shown.text + length, sizeof shown.text - length, " %.*s", TL_STR_ARG(unit));
    return shown;
}

const char *tl_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static bool parse(const char *text, const struct unit *units, size_t count, int64_t *result)
{
    char *rest;
    long double amount = strtold(text, &rest);
    if (rest == text || !(amount >= 0))
        return false;
    for (size_t i = 0; i < count; i++) {
        if ((strcasecmp(rest, units[i].name) == 0 || (amount == 0 && !*rest)) &&
            amount * units[i].size < 0x1p63) {
            *result = llroundl(amount * units[i].size);
            return true;
        }
    }
    return false;
}

bool tl_parse_time(const char *text, int64_t *ns)
{
    static const struct unit units[] = {{"ns", 1},   {"us", 1e3},  {"\xC2\xB5s", 1e3},
                                        {"ms", 1e6}, {"s", 1e9},   {"min", 60e9},
                                        {"m", 60e9}, {"h", 3600e9}};
    return parse(text, units, TL_COUNT(units), ns);
}

bool tl_parse_bytes(const char *text, int64_t *bytes)
{
    static const struct unit units[] = {{"", 1},        {"B", 1},        {"K", 0x1p10},
                                        {"KB", 0x1p10}, {"KiB", 0x1p10}, {"M", 0x1p20},
                                        {"MB", 0x1p20}, {"MiB", 0x1p20}, {"G", 0x1p30},
                                        {"GB", 0x1p30}, {"GiB", 0x1p30}};
    return parse(text, units, TL_COUNT(units), bytes);
}

bool tl_parse_count(const char *text, int64_t *count)
{
    return text[strspn(text, "0123456789")] == '\0' && parse(text, &(struct unit){"", 1}, 1, count);
}
