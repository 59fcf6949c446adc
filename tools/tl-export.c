/* Records in, other tools' formats out. */
#include <unistd.h>

#include "analysis/stages.h"
#include "export/export.h"

static const struct tl_exporter *const exporters[] = {&tl_exporter_chrome, &tl_exporter_perfetto,
                                                      &tl_exporter_folded, &tl_exporter_csv};

struct run {
    const struct tl_exporter *exporter;
    struct tl_export export;
    bool has_events, has_summary;
};

static bool parse_format(const char *name, void *context)
{
    struct run *run = context;
    run->exporter = NULL;
    for (size_t i = 0; i < TL_COUNT(exporters); i++)
        if (strcmp(name, exporters[i]->name) == 0)
            run->exporter = exporters[i];
    return run->exporter;
}

static void on_result(void *context, struct tl_str type, struct tl_str line,
                      struct tl_fields *fields)
{
    struct run *run = context;
    (void)line;
    run->has_summary |= tl_str_is(type, "stat");
    if (run->exporter->result)
        run->exporter->result(&run->export, type, fields);
}

static void on_record(struct run *run, struct tl_reader *reader, const struct tl_record *record)
{
    void (*take)(struct tl_export *, const struct tl_event *) =
        record->kind == TL_SPAN      ? run->exporter->span
        : record->kind == TL_COUNTER ? run->exporter->counter
                                     : NULL;
    const struct tl_event *event = NULL;
    struct tl_fields *fields;
    if (take && (event = tl_read_event(reader))) {
        run->has_events = true;
        take(&run->export, event);
    } else if (record->kind == TL_OTHER_RECORD && (fields = tl_reader_fields(reader))) {
        on_result(run, record->type, record->line, fields);
    }
}

static void export_all(struct run *run, struct tl_reader *reader)
{
    const struct tl_stage_options options = {.detail = TL_DETAIL_ALL, .for_report = true};
    struct tl_stage *flows = run->exporter->wants_flows ? tl_flowpair_new(reader, &options) : NULL;
    if (run->exporter->start)
        run->exporter->start(&run->export);
    for (const struct tl_record *record; (record = tl_reader_next(reader)); reader->implied.n = 0)
        if (!flows || !flows->push(flows, record))
            on_record(run, reader, record);
    if (run->has_summary && !run->has_events && run->exporter != &tl_exporter_folded)
        tl_die(TL_EXIT_FAILED,
               "the input is a summary, which has no spans; leave out tl-summarize");
    if (flows) {
        tl_stage_finish(flows, on_result, run);
        flows->free(flows);
    }
    if (run->exporter->finish)
        run->exporter->finish(&run->export);
}

int main(int argc, char **argv)
{
    struct run run = {0};
    const struct tl_option options[] = {{"to", "chrome|perfetto|folded|csv", "the format to write",
                                         .parse = parse_format, .context = &run},
                                        {0}};
    struct tl_command command = {.operands = "--to FORMAT [FILE...]",
                                 .summary = "Write records in another tool's format.",
                                 .options = options};
    struct tl_pipe pipe;
    tl_pipe_open(&pipe, &command, argc, argv);
    if (!run.exporter)
        tl_usage_error("give --to chrome, perfetto, folded or csv");
    if (run.exporter == &tl_exporter_perfetto && !command.output && isatty(STDOUT_FILENO))
        tl_usage_error("this format is binary; give -o FILE, or redirect the output");
    run.export =
        (struct tl_export){&pipe.reader.catalog, &pipe.out, tl_alloc(run.exporter->size + 1)};
    export_all(&run, &pipe.reader);
    free(run.export.state);
    return tl_reader_close(&pipe.reader, &pipe.out);
}
