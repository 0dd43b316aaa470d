#include "store/marks.h"

struct loader {
    mark_list *marks;
    const struct run *run;
    const char *path;
    int64_t expected;
    size_t weight;
};

static bool take_count(void *context, enum table_id id, const void *row, struct error *error)
{
    (void)id, (void)error;
    struct loader *loader = context;
    loader->expected = ((const struct mark_count_row *)row)->marks;
    return true;
}

static bool take_mark(void *context, enum table_id id, const void *data, struct error *error)
{
    struct loader *loader = context;
    const struct mark_row *row = data;
    if ((size_t)row->id != loader->marks->count + 1 ||
        (size_t)row->process > loader->run->processes.count)
        return fail_damaged(error, loader->path, "marks");
    loader->weight += row_weight(&tables[id], row);
    if (loader->weight > MAX_MARKS_SIZE)
        return fail_damaged(error, loader->path, "marks");
    ARRAY_PUSH(loader->marks, (struct mark){
                                  .process = (int)row->process,
                                  .thread = (int)row->thread,
                                  .event = (uint64_t)row->event,
                                  .time_ns = row->time_ns,
                                  .kind = (enum mark_kind)row->kind,
                                  .attempt = row->attempt,
                                  .name = text_of_bytes(row->name),
                                  .file = text_of_bytes(row->file),
                                  .line = (int)row->line,
                                  .variant = text_of_bytes(row->variant),
                                  .message = text_of_bytes(row->message),
                              });
    return true;
}

bool marks_load(mark_list *marks, const struct run *run, struct database *database,
                const char *path, struct error *error)
{
    struct loader loader = {.marks = marks, .run = run, .path = path};
    return database_scan(database, TABLE_MARK_COUNT, &(struct mark_count_row){0}, take_count,
                         &loader, error) &&
           database_scan(database, TABLE_MARKS, &(struct mark_row){0}, take_mark, &loader, error) &&
           (marks->count == (size_t)loader.expected || fail_damaged(error, path, "marks"));
}

bool marks_put(struct database *database, int64_t id, const struct mark *mark, struct error *error)
{
    struct mark_row row = {
        .id = id,
        .process = mark->process,
        .thread = mark->thread,
        .event = (int64_t)mark->event,
        .time_ns = mark->time_ns,
        .kind = mark->kind,
        .attempt = mark->attempt,
        .name = short_bytes(mark->name),
        .file = short_bytes(mark->file),
        .line = mark->line,
        .variant = short_bytes(mark->variant),
        .message = short_bytes(mark->message),
    };
    return database_put(database, TABLE_MARKS, &row, error);
}

bool marks_put_count(struct database *database, int64_t count, struct error *error)
{
    return database_put(database, TABLE_MARK_COUNT,
                        &(struct mark_count_row){.id = 1, .marks = count}, error);
}
