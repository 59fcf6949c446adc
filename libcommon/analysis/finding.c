#include "analysis/finding.h"

#include <stdio.h>

#include "base/json_write.h"
#include "base/utf8.h"

void tl_finding_write(struct tl_buf *out, const struct tl_finding *finding, const char *format, ...)
{
    struct tl_buf text = {0};
    va_list args;
    va_start(args, format);
    tl_buf_vprintf(&text, format, args);
    va_end(args);
    tl_record_open(out, "finding");
    tl_put_word(out, "stage", finding->stage);
    tl_put_word(out, "kind", finding->kind);
    tl_put_int(out, "weight", finding->weight);
    tl_put_text(out, "source", finding->source ? finding->source->id.text : TL_NO_STR);
    tl_put_text(out, "node", finding->node ? finding->node->id.text : TL_NO_STR);
    tl_put_text(out, "track", finding->track ? finding->track->id.text : TL_NO_STR);
    tl_put_text(out, "name", finding->name);
    tl_put_text(out, "text", tl_buf_text(&text));
    tl_record_close(out);
    tl_buf_free(&text);
}

struct tl_quoted tl_quoted(struct tl_str name)
{
    struct tl_quoted quoted;
    struct tl_str shown = tl_utf8_prefix(name, sizeof quoted.text - sizeof "\"...\"");
    snprintf(quoted.text, sizeof quoted.text, "\"%.*s%s\"", TL_STR_ARG(shown),
             shown.n < name.n ? "..." : "");
    return quoted;
}
