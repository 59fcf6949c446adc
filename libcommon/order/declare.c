#include "order/declare.h"

#include "base/json_write.h"

static void put_ident(struct tl_buf *out, const char *key, struct tl_ident ident)
{
    if (ident.form == TL_NUMERIC)
        tl_put_exact(out, key, ident.number);
    else if (ident.form == TL_TEXTUAL)
        tl_put_json(out, key, ident.text->json);
}

static void put_label(struct tl_buf *out, const char *key, const struct tl_label *label)
{
    if (label)
        tl_put_json(out, key, label->json);
}

static void put_owner(struct tl_buf *out, const char *name_key, const char *order_key,
                      const struct tl_label *name, const struct tl_owner *owner,
                      struct tl_ident ident)
{
    if (!name)
        name = owner->name ? owner->name : ident.form == TL_TEXTUAL ? ident.text : NULL;
    put_label(out, name_key, name);
    put_ident(out, order_key, owner->sort_index);
}

void tl_declare_lane(struct tl_recorder *recorder, struct tl_lane *lane, struct tl_buf *out)
{
    const struct tl_track_entry *entry = recorder->tracks.all.at[lane->track - 1];
    const struct tl_track_spec *spec = &entry->spec;
    tl_id_write(lane->id,
                tl_hash_number(tl_hash(recorder->source_hash, entry->key.text), lane->number));
    lane->activity = (uint8_t)spec->activity;
    lane->work_class = (uint8_t)spec->work_class;
    tl_record_open(out, "track");
    tl_put_word(out, "track", lane->id);
    tl_put_word(out, "source", recorder->source);
    tl_put_word(out, "kind", tl_track_kind_words[spec->kind]);
    put_ident(out, "pid", spec->pid);
    put_ident(out, "tid", spec->tid);
    put_owner(out, "process", "process_order", spec->process,
              tl_recorder_owner(recorder, spec->pid, TL_NO_IDENT), spec->pid);
    if (spec->tid.form || spec->thread)
        put_owner(out, "thread", "thread_order", spec->thread,
                  tl_recorder_owner(recorder, spec->pid, spec->tid), spec->tid);
    put_label(out, "name", spec->name);
    put_ident(out, "cpu", spec->cpu);
    tl_put_word(out, "unit", spec->unit);
    if (spec->limit != 0)
        tl_put_real(out, "limit", spec->limit);
    if (lane->number)
        tl_put_int(out, "lane", lane->number);
    tl_record_close(out);
}

void tl_declare_path(const struct tl_recorder *recorder, struct tl_path *path,
                     const struct tl_path *parent, struct tl_buf *out)
{
    const struct tl_label *label = tl_label_at(recorder, path->name);
    path->hash = tl_hash_number(parent->hash, label->hash);
    tl_id_write(path->id, path->hash);
    tl_record_open(out, "frame");
    tl_put_word(out, "frame", path->id);
    if (parent->number)
        tl_put_word(out, "parent", parent->id);
    put_label(out, label->is_node ? "node" : "name", label);
    tl_record_close(out);
}
