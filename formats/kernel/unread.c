#include "kernel/unread.h"

#include <inttypes.h>

#include "base/utf8.h"

enum { MOST_LISTED = 100, LONGEST_NAME = 64 };

struct kind {
    struct tl_key name;
    int64_t count;
};

void kernel_unread_add(struct tl_table *kinds, struct tl_str name, int64_t count)
{
    struct kind *kind = tl_table_get(kinds, tl_utf8_prefix(name, LONGEST_NAME), sizeof *kind, NULL);
    kind->count += count;
}

void kernel_unread_adopt(struct tl_table *kinds, struct tl_table *other)
{
    TL_EACH (entry, other->all) {
        const struct kind *kind = *entry;
        kernel_unread_add(kinds, kind->name.text, kind->count);
    }
    tl_table_free(other);
}

void kernel_unread_report(struct tl_table *kinds, struct tl_recorder *recorder, const char *what,
                          const char *subject)
{
    struct kind **sorted = (struct kind **)tl_table_sorted(kinds);
    struct tl_buf list = {0};
    int64_t total = 0;
    for (size_t i = 0; i < kinds->all.n; i++) {
        total += sorted[i]->count;
        if (i < MOST_LISTED)
            tl_buf_printf(&list, "%s%s (%" PRId64 ")", i ? ", " : "", sorted[i]->name.text.p,
                          sorted[i]->count);
    }
    if (total) {
        tl_recorder_problem(recorder, what, NULL, "%s are not read: %s%s", subject,
                            tl_buf_text(&list).p, kinds->all.n > MOST_LISTED ? " and more" : "");
        tl_recorder_repeat(recorder, what, total - 1);
    }
    tl_buf_free(&list);
    free((void *)sorted);
    tl_table_free(kinds);
}
