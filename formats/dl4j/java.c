#include "dl4j/java.h"

#include "base/cursor.h"

enum {
    NULL_ITEM = 0x70,
    REFERENCE,
    CLASS_DESCRIPTION,
    OBJECT,
    STRING,
    ARRAY,
    CLASS,
    SHORT_BLOCK,
    END_OF_BLOCKS,
    LONG_BLOCK = 0x7A,
    LONG_STRING = 0x7C,
    ENUM = 0x7E,
};
enum { WRITES_MORE = 1, EXTERNAL = 4, FIRST_HANDLE = 0x7E0000 };
enum { DEEPEST = 64, LONGEST_LINEAGE = 16, MOST_ITEMS = 1 << 21 };

#define MAGIC 0xACED0005U

struct parser {
    struct tl_cursor in;
    struct java_stream *stream;
    int depth;
};

/* Items move as more are added. */
#define ITEM(number) (parser->stream->items.at[number])

static uint32_t read_item(struct parser *parser);

static void give_up(struct parser *parser)
{
    parser->stream->is_too_intricate |= !parser->in.failed;
    tl_cursor_fail(&parser->in);
}

static uint32_t add(struct parser *parser, struct java_item item)
{
    if (parser->stream->items.n >= MOST_ITEMS)
        give_up(parser);
    *TL_APPEND(parser->stream->items) = item;
    return (uint32_t)parser->stream->items.n - 1;
}

static uint32_t add_with_handle(struct parser *parser, struct java_item item)
{
    return *TL_APPEND(parser->stream->handles) = add(parser, item);
}

/* `*last` is 0 before the first member. */
static void add_member(struct parser *parser, uint32_t owner, uint32_t *last,
                       struct java_item member)
{
    uint32_t number = add(parser, member);
    *(*last ? &ITEM(*last).next : &ITEM(owner).first) = number;
    *last = number;
}

static struct tl_str take_name(struct parser *parser)
{
    return tl_take_bytes(&parser->in, tl_take_big(&parser->in, 2));
}

/* 0 for objects and arrays. */
static size_t size_of(char type)
{
    static const uint8_t sizes[256] = {
        ['B'] = 1, ['Z'] = 1, ['C'] = 2, ['S'] = 2, ['I'] = 4, ['F'] = 4, ['J'] = 8, ['D'] = 8};
    return sizes[(uint8_t)type];
}

static void read_contents(struct parser *parser, uint32_t owner, uint32_t *last)
{
    struct tl_cursor *in = &parser->in;
    while (in->rest.n && *in->rest.p != END_OF_BLOCKS) {
        if (*in->rest.p == SHORT_BLOCK || *in->rest.p == LONG_BLOCK) {
            bool is_short = tl_take_big(in, 1) == SHORT_BLOCK;
            tl_take_bytes(in, is_short ? tl_take_big(in, 1) : tl_take_big(in, 4));
        } else {
            add_member(parser, owner, last, (struct java_item){.of = read_item(parser)});
        }
    }
    tl_take_bytes(in, 1);
}

static uint32_t read_class(struct parser *parser)
{
    uint32_t class = add_with_handle(parser, (struct java_item){.text = take_name(parser)});
    uint32_t last = 0;
    tl_take_bytes(&parser->in, 8);
    ITEM(class).flags = (uint8_t)tl_take_big(&parser->in, 1);
    for (uint64_t left = tl_take_big(&parser->in, 2); left && !parser->in.failed; left--) {
        char type = (char)tl_take_big(&parser->in, 1);
        add_member(parser, class, &last,
                   (struct java_item){.type = type ? type : 'L', .field = take_name(parser)});
        if (!size_of(type))
            read_item(parser);
    }
    read_contents(parser, add(parser, (struct java_item){0}), &(uint32_t){0});
    uint32_t superclass = read_item(parser);
    ITEM(class).of = superclass;
    ITEM(class).type = CLASS_DESCRIPTION;
    return class;
}

static uint32_t read_object(struct parser *parser)
{
    uint32_t lineage[LONGEST_LINEAGE], count = 0, last = 0, class = read_item(parser);
    uint32_t object = add_with_handle(parser, (struct java_item){.of = class});
    for (; class && count < LONGEST_LINEAGE && ITEM(class).type == CLASS_DESCRIPTION;
         class = ITEM(class).of)
        lineage[count++] = class;
    if (class)
        tl_cursor_fail(&parser->in);
    while (count--) {
        for (uint32_t field = ITEM(lineage[count]).first; field && !parser->in.failed;
             field = ITEM(field).next) {
            struct java_item value = {.field = ITEM(field).field, .type = ITEM(field).type};
            if (size_of(value.type))
                value.bits = tl_take_big(&parser->in, size_of(value.type));
            else
                value.of = read_item(parser);
            add_member(parser, object, &last, value);
        }
        if (ITEM(lineage[count]).flags & (WRITES_MORE | EXTERNAL))
            read_contents(parser, object, &last);
    }
    return object;
}

static uint32_t read_array(struct parser *parser)
{
    uint32_t class = read_item(parser), last = 0;
    size_t size = ITEM(class).text.n > 1 ? size_of(ITEM(class).text.p[1]) : 0;
    uint64_t count = tl_take_big(&parser->in, 4);
    uint32_t array = add_with_handle(
        parser,
        (struct java_item){.bits = count, .text = tl_take_bytes(&parser->in, size * count)});
    for (; !size && count && !parser->in.failed; count--)
        add_member(parser, array, &last, (struct java_item){.of = read_item(parser)});
    return array;
}

static uint32_t read_tagged(struct parser *parser)
{
    struct tl_cursor *in = &parser->in;
    uint64_t tag = tl_take_big(in, 1), number;
    switch (tag) {
    case NULL_ITEM:
        return 0;
    case REFERENCE:
        if ((number = tl_take_big(in, 4) - FIRST_HANDLE) < parser->stream->handles.n)
            return parser->stream->handles.at[number];
        break;
    case CLASS_DESCRIPTION:
        return read_class(parser);
    case OBJECT:
        return read_object(parser);
    case STRING:
        return add_with_handle(parser, (struct java_item){.text = take_name(parser)});
    case LONG_STRING:
        return add_with_handle(parser,
                               (struct java_item){.text = tl_take_bytes(in, tl_take_big(in, 8))});
    case ARRAY:
        return read_array(parser);
    case CLASS:
    case ENUM:
        number = add_with_handle(parser, (struct java_item){.of = read_item(parser)});
        if (tag == ENUM)
            read_item(parser);
        return (uint32_t)number;
    default:
        break;
    }
    tl_cursor_fail(in);
    return 0;
}

static uint32_t read_item(struct parser *parser)
{
    if (++parser->depth > DEEPEST)
        give_up(parser);
    uint32_t item = read_tagged(parser);
    parser->depth--;
    return item;
}

const struct java_item *java_parse(struct java_stream *stream, struct tl_str bytes)
{
    struct parser parser = {{bytes, false}, stream, 0};
    stream->items.n = stream->handles.n = 0;
    add(&parser, (struct java_item){0});
    uint32_t top = tl_take_big(&parser.in, 4) == MAGIC ? read_item(&parser) : 0;
    return top && !parser.in.failed ? &stream->items.at[top] : NULL;
}

const struct java_item *java_field(const struct java_stream *stream, const struct java_item *object,
                                   const char *name)
{
    const struct java_item *items = stream->items.at;
    struct tl_str wanted = tl_str_of(name);
    for (uint32_t at = object->first; at; at = items[at].next)
        if (tl_str_eq(items[at].field, wanted))
            return &items[size_of(items[at].type) ? at : items[at].of];
    return items;
}

const struct java_item *java_next(const struct java_stream *stream, uint32_t *at)
{
    const struct java_item *items = stream->items.at;
    while (*at && items[*at].type)
        *at = items[*at].next;
    const struct java_item *content = *at ? &items[items[*at].of] : NULL;
    *at = items[*at].next;
    return content;
}

void java_free(struct java_stream *stream)
{
    free(stream->items.at);
    free(stream->handles.at);
}
