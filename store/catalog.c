#include "store/catalog.h"

#include "store/failures.h"

#include <stdlib.h>
#include <string.h>

struct loader {
    struct catalog *catalog;
    const char *path;
    uint64_t checksum;
    size_t weight;
};

union catalog_row {
    struct process_row process;
    struct text_row text;
    struct module_row module;
    struct stream_row stream;
    struct worker_row worker;
    struct warning_row warning;
    struct fact_row fact;
};

static struct process *find_process(const struct run *run, int64_t id)
{
    return id >= 1 && (size_t)id <= run->processes.count ? &run->processes.items[id - 1] : NULL;
}

// Each of the add_ functions refuses a row that does not come next, or that refers to nothing.

static bool add_process(struct run *run, const struct process_row *row)
{
    if ((size_t)row->id != run->processes.count + 1 || row->parent >= row->id)
        return false;
    struct process process = {
        .id = (int)row->id,
        .parent = (int)row->parent,
        .pid = (int)row->pid,
        .rules = (int)row->rules,
        .runtime = text_of_bytes(row->runtime),
        .directory = text_of_bytes(row->directory),
        .threads = (int)row->threads,
        .events = (uint64_t)row->events,
        .status = (int)row->status,
        .complete = row->complete,
    };
    ARRAY_PUSH(&run->processes, process);
    return true;
}

static bool add_text(text_list *list, const struct text_row *row)
{
    if ((size_t)row->position != list->count)
        return false;
    ARRAY_PUSH(list, text_of_bytes(row->text));
    return true;
}

static bool add_argument(struct run *run, const struct text_row *row)
{
    struct process *process = find_process(run, row->process);
    return row->process ? process && add_text(&process->argv, row) : add_text(&run->command, row);
}

static bool add_variable(struct run *run, const struct text_row *row)
{
    struct process *process = find_process(run, row->process);
    return process && add_text(&process->environment, row);
}

static bool add_module(struct run *run, const struct module_row *row)
{
    struct process *process = find_process(run, row->process);
    if (!process || (size_t)row->position != process->modules.count)
        return false;
    ARRAY_PUSH(&process->modules, (struct module){.role = (enum module_role)row->role,
                                                  .path = text_of_bytes(row->path),
                                                  .build_id = text_of_bytes(row->build_id),
                                                  .blob = row->blob});
    return true;
}

static bool add_worker(struct run *run, const struct worker_row *row)
{
    struct process *process = find_process(run, row->process);
    if (process)
        ARRAY_PUSH(&process->workers,
                   (struct worker){.thread = (int)row->thread, .url = text_of_bytes(row->url)});
    return process != NULL;
}

static bool add_warning(struct run *run, const struct warning_row *row)
{
    if ((size_t)row->id != run->warnings.count + 1 || (size_t)row->process > run->processes.count)
        return false;
    ARRAY_PUSH(&run->warnings,
               (struct warning){.process = (int)row->process, .text = text_of_bytes(row->text)});
    return true;
}

static bool add_fact(struct run *run, const struct fact_row *row)
{
    if ((size_t)row->id != run->facts.count + 1 || (size_t)row->process > run->processes.count)
        return false;
    ARRAY_PUSH(&run->facts, (struct fact){.process = (int)row->process,
                                          .name = text_of_bytes(row->name),
                                          .value = text_of_bytes(row->value)});
    return true;
}

static bool add_row(struct catalog *catalog, enum table_id table, const union catalog_row *row)
{
    switch (table) {
    case TABLE_PROCESSES:
        return add_process(&catalog->run, &row->process);
    case TABLE_ARGUMENTS:
        return add_argument(&catalog->run, &row->text);
    case TABLE_ENVIRONMENT:
        return add_variable(&catalog->run, &row->text);
    case TABLE_MODULES:
        return add_module(&catalog->run, &row->module);
    case TABLE_WORKERS:
        return add_worker(&catalog->run, &row->worker);
    case TABLE_WARNINGS:
        return add_warning(&catalog->run, &row->warning);
    case TABLE_FACTS:
        return add_fact(&catalog->run, &row->fact);
    case TABLE_STREAMS:
        ARRAY_PUSH(&catalog->streams, row->stream);
        return true;
    default:
        return false;
    }
}

static bool visit_row(void *context, enum table_id id, const void *row, struct error *error)
{
    struct loader *loader = context;
    const struct table *table = &tables[id];
    loader->checksum += row_checksum(table, row);
    loader->weight += row_weight(table, row);
    return (loader->weight <= MAX_CATALOG_SIZE && add_row(loader->catalog, id, row)) ||
           fail_damaged(error, loader->path, table->name);
}

static bool streams_match_processes(const struct catalog *catalog)
{
    size_t next = 0;
    for (size_t i = 0; i < catalog->run.processes.count; i++) {
        const struct process *process = &catalog->run.processes.items[i];
        uint64_t events_left = process->events;
        for (int thread = 0; thread < process->threads; thread++) {
            if (next == catalog->streams.count)
                return false;
            const struct stream_row *stream = &catalog->streams.items[next++];
            if (stream->process != process->id || stream->thread != thread ||
                (uint64_t)stream->events > events_left)
                return false;
            events_left -= (uint64_t)stream->events;
        }
        if (events_left)
            return false;
    }
    return next == catalog->streams.count;
}

bool catalog_load(struct catalog *catalog, struct database *database, const char *path,
                  struct error *error)
{
    struct run_row run = {.id = 1};
    if (!database_get(database, TABLE_RUN, &run, error))
        return false;
    catalog->run = (struct run){
        .recorder = text_of_bytes(run.recorder),
        .started_ms = run.started_ms,
        .duration_ms = run.duration_ms,
        .status = (int)run.status,
        .complete = run.complete,
    };

    struct loader loader = {.catalog = catalog, .path = path};
    union catalog_row row;
    for (enum table_id table = TABLE_PROCESSES; table <= TABLE_FACTS; table++)
        if (!database_scan(database, table, &row, visit_row, &loader, error))
            return false;
    if (loader.checksum != (uint64_t)run.catalog_checksum)
        return fail_damaged(error, path, "description of the run");
    return (streams_match_processes(catalog) || fail_damaged(error, path, "streams")) &&
           failures_load(&catalog->run, database, path, error);
}

void catalog_free(struct catalog *catalog)
{
    run_free(&catalog->run);
    free(catalog->streams.items);
}

static int compare_streams(const void *left, const void *right)
{
    const struct stream_row *a = left, *b = right;
    return (int)(a->process != b->process ? a->process - b->process : a->thread - b->thread);
}

const struct stream_row *catalog_stream(const struct catalog *catalog, int process, int thread)
{
    if (!find_process(&catalog->run, process) || thread < 0)
        return NULL;
    struct stream_row key = {.process = process, .thread = thread};
    return bsearch(&key, catalog->streams.items, catalog->streams.count, sizeof key,
                   compare_streams);
}
