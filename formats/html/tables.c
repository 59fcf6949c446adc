#include "html/tables.h"

#define DISTRIBUTION "count total min max mean stddev p50 p90 p99 sketch@histogram"
#define STAT DISTRIBUTION " inclusive self@work cpu_dur open activity"

/* Only work enters rankings, and async spans are waits. */
static double stat_weight(struct tl_html_data *data)
{
    int64_t work = tl_stat_work(&data->fields);
    return tl_field_is(&data->fields, "kind", "async") ? 0 : (double)TL_MAX(work, 0);
}

static double problem_weight(struct tl_html_data *data)
{
    return tl_field_true(&data->fields, "damage");
}

/* If not all fit, whole steps are kept, the earliest first. */
static double step_weight(struct tl_html_data *data)
{
    return -tl_field_real(&data->fields, "step", -1);
}

/* clang-format off */
const struct tl_html_table tl_html_tables[] = {
    {"findings", "finding", "kind text weight source@source node@node track@track name",
     .weight = "weight", .most_rows = 200, .most_kib = 200},
    {"problems", "problem", "source@source what count message file line offset damage",
     .weigh = problem_weight, .most_rows = 4000, .most_kib = 800},
    {"filters", "filter", "command from to", .most_rows = 1000, .most_kib = 100},
    {"info", "info", "source@source section key value",
     .most_rows = 4000, .most_kib = 400},
    {"loads", "overview", "source@source kind pid process cpu total start width busy",
     .weight = "total", .most_rows = 2500, .most_kib = 3000},

    {"names", "stat by name", "name kind sources source_min source_max slowest@source " STAT,
     .weigh = stat_weight, .most_rows = TL_NAMES_IN_A_REPORT, .most_kib = 4000, .has_rest = true},
    {"nodes", "stat by node", "node@node skew slowest@source " STAT,
     .weigh = stat_weight, .most_rows = 20000, .most_kib = 3000},
    {"node_sources", "stat by node,source", "node@node source@source count inclusive self@work max",
     .weigh = stat_weight, .most_rows = 80000, .most_kib = 3000},
    {"tracks", "stat by track", "track@track busy idle " STAT,
     .weight = "busy", .most_rows = 5000, .most_kib = 1500},
    {"processes", "stat by process", "source@source pid process " DISTRIBUTION,
     .weight = "total", .most_rows = 5000, .most_kib = 1000},

    {"groupings", "stat by fields", "by@keys " STAT,
     .weigh = stat_weight, .most_rows = 20000, .most_kib = 4000},
    {"threads", "thread_stat",
     "source@source pid tid process thread turns running runnable sleeping blocked "
               "wakeup@distribution",
     .weight = "running", .most_rows = 5000, .most_kib = 2000},
    {"flow_stats", "flow_stat",
     "name cat edge@edge from_source@source to_source@source records bytes unpaired "
                DISTRIBUTION,
     .weight = "count", .most_rows = 10000, .most_kib = 1500},

    {"arrangements", "arrangement",
     "node@node source@source batches merges min_size mean_size max_size final_size "
               "source_max max_shares lifespan level_merges level_time",
     .weight = "max_size", .most_rows = 40000, .most_kib = 3000},
    {"workers", "worker", "source@source operators events runtime busy parked",
     .weight = "busy", .most_rows = 2000, .most_kib = 200},
    {"programs", "program", "dataflows operators channels arrangements",
     .weight = "operators", .most_rows = 1000, .most_kib = 100},

    {"comparisons", "comparison", "base new per_step", .most_rows = 1, .most_kib = 100},
    {"changes", "delta",
     "by kind name node@node unit id parent status verdict newly_unfinished change "
               "base_self new_self base_total new_total base_count new_count base_p50 new_p50 "
               "base_p90 new_p90 base_p99 new_p99 base_peak new_peak",
     .weight = "change", .most_rows = 20000, .most_kib = 3000},

    {"ranks", "rank_stat",
     "source@source step pipeline stage ts dur forward backward overlapped wait p2p_wait "
               "bubble peers peer_waits calls",
     .weigh = step_weight, .most_rows = 40000, .most_kib = 8000},
    {"passes", "pass", "source@source step kind microbatch stage label ts dur device_ts device_dur wait "
               "marked",
     .weigh = step_weight, .most_rows = 120000, .most_kib = 8000},
    {"traffic", "flow_stat", "from_source@source to_source@source count bytes", .cat = "p2p",
     .weight = "count", .most_rows = 60000, .most_kib = 1500},
    {"devices", "device_stat",
     "source@source step compute comm overlap non_compute idle idle_host launches "
               "launch_delay",
     .weigh = step_weight, .most_rows = 20000, .most_kib = 2000},

    {"graph_missing", "layout_missing", "message", .most_rows = 1000, .most_kib = 100},
    {"graph_scopes", "layout_scope", "scope@node width height",
     .most_rows = 20000, .most_kib = 500},
    {"graph_boxes", "layout_box", "node@node scope@node x y width height",
     .most_rows = 30000, .most_kib = 1500},
    {"graph_ports", "layout_port", "scope@node side port x y",
     .most_rows = 40000, .most_kib = 1500},
    {"graph_edges", "layout_edge", "edge@edge scope@node points",
     .most_rows = 60000, .most_kib = 5000},
    {"graph_traffic", "edge_traffic", "edge@edge records",
     .weight = "records", .most_rows = 60000, .most_kib = 1500},

    {"timelines", "timeline", "track@track count first last folded density spans@spans",
     .weigh = tl_html_timeline_weight, .most_rows = 5000, .most_kib = 12000, .follows_detail = true},
    {"running", "running_span", "track@track ts dur depth name node@node activity",
     .weight = "dur", .most_rows = 20000, .most_kib = 2000},
    {"series", "series",
     "track@track node@node source@source count min max last ts low high value",
     .weight = "count", .most_rows = 5000, .most_kib = 5000},
    {"flows", "flow",
     "from_track@track from_ts from_name to_track@track to_ts to_name latency records inferred "
               "cat step bytes",
     .weight = "latency", .most_rows = 30000, .most_kib = 3000, .follows_detail = true},
    {"clocks", "clock", "source@source offset error",
     .weight = "offset", .most_rows = 20000, .most_kib = 1000},
    {0},
};
/* clang-format on */
