#include "sql/schema.h"

#include <ctype.h>
#include <strings.h>

#define JOINED "source origin kind pid tid process thread cpu lane "
#define DISTRIBUTION " count total min max mean stddev p50 p90 p99 "

/* A record's other members, and other types, get columns and tables as they are met. */
const struct sql_known_table sql_known_tables[] = {
    {"span",
     "track " JOINED "track_name ts dur self depth name node path frame cat step cpu_dur activity "
     "class launched launch_dur open id sleeping blocked preempted wakeup args",
     false, false},
    {"counter", "track " JOINED "name unit ts value", false, false},
    {"endpoint",
     "track " JOINED
     "track_name ts dur name node path role key cat step edge records bytes group peer tag wait",
     false, false},
    {"arrange", "track " JOINED "ts node name path event size", false, false},
    {"mark", "source origin kind step ts dur", false, false},
    {"info", "source section key value", false, false},
    {"entity", "source id attributes connections children executions events", false, false},
    {"running", "source track spans", false, false},
    {"problem", "source what count message file line offset damage", false, false},
    {"source", "source run format origin rank file first last", true, false},
    {"track", "track source kind pid tid process thread name cpu lane unit limit", true, false},
    {"node", "node source parent kind name id addr path attributes", true, false},
    {"edge", "edge from to from_port to_port id", true, false},
    {"frame", "frame parent name node", true, false},
    {"stat",
     "by name kind source track node path pid process" DISTRIBUTION
     "inclusive self cpu_dur open activity busy",
     false, true},
    {"thread_stat",
     "source pid tid process thread turns running runnable preempted sleeping blocked wakeup",
     false, true},
    {"device_stat",
     "source step compute comm overlap idle non_compute idle_host idle_kernel idle_other", false,
     true},
    {"stack", "track frame count total self", false, true},
    {"series", "track node source name count min max last", false, true},
    {"overview", "source kind pid cpu process total", false, true},
    {"arrangement", "node source name path batches merges min_size max_size final_size max_shares",
     false, true},
    {"flow",
     "from_source from_track from_ts from_dur from_name to_source to_track to_ts to_dur to_name "
     "cat edge step records bytes latency wait inferred",
     false, true},
    {"flow_stat", "edge name from_source to_source count records bytes", false, true},
    {"clock", "source offset error", false, true},
    {"collective", "group step name count last wait", false, true},
    {"pass", "source step kind microbatch ts dur", false, true},
    {"rank_stat", "source step pipeline stage ts dur forward backward overlapped wait bubble",
     false, true},
    {"finding", "stage kind weight source node track name text", false, true},
    {0}};

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

bool sql_mentions(const char *sql, struct tl_str word)
{
    if (memchr(word.p, '\0', word.n))
        return false;
    for (const char *p = sql; word.n && *p; p++)
        if ((p == sql || !is_word_byte(p[-1])) && strncasecmp(p, word.p, word.n) == 0 &&
            !is_word_byte(p[word.n]))
            return true;
    return false;
}

/* A star multiplies if an operand comes before it, and counts rows after a bracket. */
bool sql_has_wildcard(const char *sql)
{
    static const char *const openers[] = {"select", "distinct", "all", "returning", ",", ".", "/"};
    bool has_comments = strstr(sql, "--");
    for (const char *star = sql; (star = strchr(star, '*')); star++) {
        const char *end = star;
        while (end > sql && isspace((unsigned char)end[-1]))
            end--;
        for (size_t i = 0; i < TL_COUNT(openers); i++) {
            size_t length = strlen(openers[i]);
            if ((size_t)(end - sql) >= length && strncasecmp(end - length, openers[i], length) == 0)
                return true;
        }
        if (has_comments && memchr(end, '\n', (size_t)(star - end)))
            return true;
    }
    return sql_mentions(sql, TL_STR("natural"));
}
