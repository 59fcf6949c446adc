/* The report as one HTML file: the viewer (tools/viewer), followed by its data. */
#pragma once

#include "stream/results.h"

void tl_html_write(struct tl_results *results, struct tl_buf *out);
