/* POST bodies, and files of them with one to a line. */
#include "dl4j/posts.h"

#include "base/base64.h"
#include "base/json_scan.h"
#include "base/json_write.h"
#include "format.h"

enum dl4j_kind dl4j_post_read(struct dl4j_post *post, struct tl_str body)
{
    struct tl_str data =
        tl_fields_parse(&post->fields, body) ? tl_field_text(&post->fields, "data") : TL_NO_STR;
    if (!data.n || !tl_field_text(&post->fields, "type").p || !tl_base64_decode(&post->bytes, data))
        return DL4J_MALFORMED;
    enum dl4j_kind kind = dl4j_read(tl_buf_text(&post->bytes), &post->record);
    struct tl_str class = tl_field_text(&post->fields, "class");
    bool is_ours =
        tl_str_ends(class, "StatsReport") || tl_str_ends(class, "StatsInitializationReport");
    return kind == DL4J_OTHER && is_ours ? DL4J_MALFORMED : kind;
}

void dl4j_post_free(struct dl4j_post *post)
{
    tl_fields_free(&post->fields);
    tl_buf_free(&post->bytes);
}

/* Nothing is known of the other kinds of record, so nothing of them is kept. */
bool dl4j_post_anonymise(struct tl_str body, struct tl_buf *line)
{
    struct dl4j_post post = {0};
    enum dl4j_kind kind = dl4j_post_read(&post, body);
    struct tl_str bytes = tl_buf_text(&post.bytes), id = post.record.hardware_id;
    if (kind == DL4J_STATIC && id.n)
        memset(post.bytes.p + (id.p - bytes.p), '0', id.n);
    if (kind >= DL4J_OTHER) {
        tl_buf_putc(line, '{');
        tl_put_text(line, "type", tl_field_text(&post.fields, "type"));
        tl_put_text(line, "class", tl_field_text(&post.fields, "class"));
        tl_buf_puts(line, ",\"data\":\"");
        tl_base64_encode(line, kind == DL4J_OTHER ? TL_STR("nil") : bytes);
        tl_buf_puts(line, "\"}");
    }
    dl4j_post_free(&post);
    return kind >= DL4J_OTHER;
}

static void decode(struct tl_decoding *decoding)
{
    struct tl_input *input = tl_file_open(decoding, decoding->files.at);
    if (!input)
        return;
    struct dl4j_workers *workers = dl4j_workers_new(&decoding->job, input->name, false);
    struct dl4j_post post = {0};
    struct tl_place place = {.line = 1};
    for (struct tl_str line; tl_input_line(input, DL4J_LONGEST_POST, &line); place.line++) {
        const char *body = memchr(line.p, '{', line.n); /* after a logger's prefix */
        if (body)
            line = tl_str_between(body, line.p + line.n);
        if (tl_json_space(line.p, line.p + line.n) < line.p + line.n)
            dl4j_workers_add(workers, dl4j_post_read(&post, line), &post.record, &place);
        place.offset = input->offset;
    }
    if (input->failed)
        dl4j_workers_damage(workers, "unreadable", &place, input->error.text);
    dl4j_post_free(&post);
    tl_input_close(input);
    dl4j_workers_close(workers);
}

static bool sniff(struct tl_str head, const char *path)
{
    (void)path;
    head = tl_str_between(tl_json_space(head.p, head.p + head.n), head.p + head.n);
    const char *newline = memchr(head.p, '\n', head.n);
    struct tl_str line = newline ? tl_str_between(head.p, newline) : head;
    return tl_str_find(line, "\"org.deeplearning4j.") && tl_str_find(line, "\"class\"") &&
           tl_str_find(line, "\"data\"");
}

const struct tl_format tl_format_dl4j_posts = {
    .name = "dl4j-posts", .sniff = sniff, .decode = decode};
