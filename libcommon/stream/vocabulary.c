#include "stream/vocabulary.h"

const char *const tl_track_kind_words[] = {"unknown", "thread", "async",  "process",
                                           "cpu",     "device", "counter"};
const char *const tl_activity_words[] = {NULL, "idle", "derived"};
const char *const tl_class_words[] = {NULL, "compute", "comm", "memory", "other"};
const char *const tl_role_words[] = {"send", "recv", "relay", "collective"};

int tl_word_value(struct tl_str word, const char *const *words, size_t count)
{
    int index = tl_str_index(word, words, count);
    return TL_MAX(index, 0);
}
