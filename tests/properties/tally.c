/* Checks that every line of standard input is a record, and passes on only those that tell how
 * decoding went. Before each `end` it writes how many spans and events that source had. */
#include <stdio.h>

#include "base/input.h"
#include "base/json_fields.h"

int main(void)
{
    static const char *const events[] = {"span", "counter", "endpoint", "arrange"};
    static const char *const told[] = {"source", "problem", "end", "stream_end"};
    struct tl_input *input = tl_input_from_fd("stdin", 0);
    struct tl_fields fields = {0};
    size_t span_count = 0, event_count = 0;
    for (struct tl_str line; tl_input_line(input, SIZE_MAX, &line);) {
        struct tl_str type =
            tl_fields_parse(&fields, line) ? tl_field_text(&fields, "type") : TL_NO_STR;
        if (!type.p)
            tl_die(TL_EXIT_FAILED, "not a record: %.*s", TL_STR_ARG(line));
        int event = tl_str_index(type, events, TL_COUNT(events));
        int64_t self = event == 0 ? tl_field_int(&fields, "self", -1) : 0;
        if (self < 0 || (event == 0 && self > tl_field_int(&fields, "dur", -1)))
            tl_die(TL_EXIT_FAILED, "self time out of range: %.*s", TL_STR_ARG(line));
        span_count += event == 0;
        event_count += event >= 0;
        if (tl_str_is(type, "end")) {
            printf("{\"type\":\"tally\",\"spans\":%zu,\"events\":%zu}\n", span_count, event_count);
            span_count = event_count = 0;
        }
        if (event < 0 && tl_str_index(type, told, TL_COUNT(told)) >= 0)
            printf("%.*s\n", TL_STR_ARG(line));
    }
    tl_fields_free(&fields);
    tl_input_close(input);
    return 0;
}
