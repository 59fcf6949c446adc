/* --entities: what the stream says of each entity, gathered into one record apiece. */
#include "armnn/capture.h"
#include "base/json_write.h"

void armnn_list_fact(struct armnn_capture *capture, uint64_t entity, enum armnn_fact fact,
                     struct armnn_detail detail)
{
    /* An attribute that is set twice sorts next to its first value. */
    uint64_t group = tl_map_key(fact, detail.key ? detail.key->key.index : 0);
    char *out = memcpy(tl_sorter_room(&capture->facts, sizeof detail), &detail, sizeof detail);
    tl_sorter_add(&capture->facts, (struct tl_sort_key){{entity, group, capture->fact_count++}},
                  out + sizeof detail);
}

static void put_fact(struct tl_recorder *recorder, struct tl_buf *out, enum armnn_fact fact,
                     const struct armnn_detail *detail)
{
    if (fact == ARMNN_CHILD || fact == ARMNN_EXECUTION) {
        tl_put_wide(out, NULL, detail->other);
    } else if (fact == ARMNN_ATTRIBUTE) {
        tl_put_json(out, NULL, detail->key->json);
        tl_buf_putc(out, ':');
        tl_buf_add(out, detail->value->json);
    } else {
        tl_put_open(out, NULL, '{');
        tl_put_wide(out, "id", detail->guid);
        if (fact == ARMNN_CONNECTION) {
            tl_put_wide(out, "to", detail->other);
        } else {
            tl_put_json(out, "class", detail->value ? detail->value->json : TL_NO_STR);
            tl_put_int(out, "ts", tl_recorder_time(recorder, detail->ts));
            tl_put_exact(out, "tid", detail->other);
        }
        tl_put_close(out, '}');
    }
}

void armnn_write_entities(struct armnn_capture *capture)
{
    static const char *const groups[] = {NULL,       "attributes", "connections",
                                         "children", "executions", "events"};
    struct tl_merge *merge = tl_merge_new(&capture->facts);
    for (const struct tl_sorted *sorted = tl_merge_next(merge); sorted;) {
        uint64_t entity = sorted->key.word[0], previous = 0;
        struct tl_buf *out = tl_recorder_open(capture->recorder, "entity");
        tl_put_wide(out, "id", entity);
        for (enum armnn_fact fact = ARMNN_DECLARED; fact <= ARMNN_EVENT; fact++) {
            bool is_open = false;
            for (; sorted && sorted->key.word[0] == entity && sorted->key.word[1] >> 32 == fact;
                 sorted = tl_merge_next(merge)) {
                if (fact <= ARMNN_ATTRIBUTE && sorted->key.word[1] == previous)
                    continue;
                previous = sorted->key.word[1];
                if (!is_open)
                    tl_put_open(out, groups[fact], fact == ARMNN_ATTRIBUTE ? '{' : '[');
                is_open = true;
                struct armnn_detail detail;
                memcpy(&detail, sorted->payload.p, sizeof detail);
                put_fact(capture->recorder, out, fact, &detail);
            }
            if (is_open)
                tl_put_close(out, fact == ARMNN_ATTRIBUTE ? '}' : ']');
        }
        tl_record_close(out);
    }
    tl_merge_free(merge);
}
