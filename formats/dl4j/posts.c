/* POST bodies, and files of them with one to a line. */
#include "dl4j/posts.h"

#include "base/json_scan.h"
#include "format.h"

/* Each digit's value, plus one. */
static uint8_t digit_values[256];

__attribute__((constructor)) static void list_digits(void)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (uint8_t i = 0; i < 64; i++)
        digit_values[(uint8_t)digits[i]] = i + 1;
}

static bool decode_base64(struct tl_str text, struct tl_buf *bytes)
{
    while (tl_str_ends(text, "="))
        text.n--;
    bytes->n = 0;
    char *out = tl_buf_room(bytes, text.n);
    uint32_t seen = 0;
    for (size_t at = 0; at < text.n; at += 4, out += 3) {
        uint32_t group = 0;
#pragma GCC unroll 4
        for (size_t i = at; i < at + 4; i++) {
            uint32_t value = TL_LIKELY(i < text.n) ? digit_values[(uint8_t)text.p[i]] - 1U : 0;
            seen |= value;
            group = group << 6 | value;
        }
        memcpy(out, &(uint32_t){__builtin_bswap32(group << 8)}, sizeof group);
    }
    bytes->n = text.n * 3 / 4;
    return seen < 64;
}

enum dl4j_kind dl4j_post_read(struct dl4j_post *post, struct tl_str body)
{
    struct tl_str data =
        tl_fields_parse(&post->fields, body) ? tl_field_text(&post->fields, "data") : TL_NO_STR;
    if (!data.n || !tl_field_json(&post->fields, "type").p || !decode_base64(data, &post->bytes))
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
