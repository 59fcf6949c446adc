/* Names for the numbers in Perfetto's enums and one-of fields. */
#pragma once

#include "base/str.h"

/* Returned by value. A number without a name is spelled out. */
struct perfetto_name {
    char text[64];
};

struct perfetto_name perfetto_packet_name(uint32_t field);
struct perfetto_name perfetto_kernel_event_name(uint32_t field);
struct perfetto_name perfetto_meminfo_name(uint32_t key);
struct perfetto_name perfetto_vmstat_name(uint32_t key);
/* Whether packets of this kind describe the recording only, so that nobody misses them. */
bool perfetto_is_bookkeeping(uint32_t field);

/* What Chromium's process and thread types stand for, or absent. */
struct tl_str perfetto_chrome_process(uint64_t type);
struct tl_str perfetto_chrome_thread(uint64_t type);
