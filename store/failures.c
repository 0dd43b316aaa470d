#include "store/failures.h"

#include <stdlib.h>

static bool take_count(void *count, enum table_id id, const void *row, struct error *error)
{
    (void)id, (void)error;
    *(int64_t *)count = ((const struct search_row *)row)->failures;
    return true;
}

// The first release kept no details. It read tests and errors off the runner, and guessed the rest.
static bool load_details(struct failure *failure, int64_t id, struct database *database,
                         struct error *error)
{
    if (!database_has_table(database, TABLE_FAILURE_DETAILS)) {
        failure->guessed = failure->kind == FAILURE_EXIT || failure->kind == FAILURE_SIGNAL;
        failure->file = copy_text("");
        failure->test_file = copy_text("");
        return true;
    }
    struct failure_detail_row row = {.failure = id};
    if (!database_get(database, TABLE_FAILURE_DETAILS, &row, error))
        return false;
    failure->file = text_of_bytes(row.file);
    failure->line = (int)row.line;
    failure->test_file = text_of_bytes(row.test_file);
    failure->test_line = (int)row.test_line;
    failure->guessed = row.guessed;
    while (!row.last) {
        row.position++;
        if (!database_get(database, TABLE_FAILURE_DETAILS, &row, error))
            return false;
        ARRAY_PUSH(&failure->related, (struct related_error){
                                          .relation = (enum relation)row.relation,
                                          .message = text_of_bytes(row.message),
                                          .point = text_of_bytes(row.point),
                                          .file = text_of_bytes(row.file),
                                          .line = (int)row.line,
                                      });
    }
    return true;
}

bool failures_load(struct run *run, struct database *database, const char *path,
                   struct error *error)
{
    int64_t count = -1;
    if (!database_scan(database, TABLE_SEARCH, &(struct search_row){0}, take_count, &count, error))
        return false;
    run->searched = count >= 0;
    for (struct failure_row row = {.id = 1}; row.id <= count; row.id++) {
        if (!database_get(database, TABLE_FAILURES, &row, error))
            return false;
        if ((size_t)row.process > run->processes.count)
            return fail_damaged(error, path, "failures");
        ARRAY_PUSH(&run->failures, (struct failure){
                                       .process = (int)row.process,
                                       .kind = (enum failure_kind)row.kind,
                                       .test = text_of_bytes(row.test),
                                       .message = text_of_bytes(row.message),
                                       .point = text_of_bytes(row.point),
                                   });
        if (!load_details(&run->failures.items[row.id - 1], row.id, database, error))
            return false;
    }
    return true;
}

static bool put_details(struct database *database, int64_t id, const struct failure *failure,
                        struct error *error)
{
    size_t count = failure->related.count;
    if (count > MAX_RELATED_ERRORS)
        count = MAX_RELATED_ERRORS;
    struct failure_detail_row row = {
        .failure = id,
        .last = !count,
        .guessed = failure->guessed,
        .file = short_bytes(failure->file),
        .line = failure->line,
        .test_file = short_bytes(failure->test_file),
        .test_line = failure->test_line,
        .message = short_bytes(""),
        .point = short_bytes(""),
    };
    bool stored = database_put(database, TABLE_FAILURE_DETAILS, &row, error);
    for (size_t i = 0; stored && i < count; i++) {
        const struct related_error *related = &failure->related.items[i];
        row = (struct failure_detail_row){
            .failure = id,
            .position = (int64_t)i + 1,
            .last = i + 1 == count,
            .relation = related->relation,
            .file = short_bytes(related->file),
            .line = related->line,
            .test_file = short_bytes(""),
            .message = short_bytes(related->message),
            .point = short_bytes(related->point),
        };
        stored = database_put(database, TABLE_FAILURE_DETAILS, &row, error);
    }
    return stored;
}

bool failures_put(struct database *database, const failure_list *failures, struct error *error)
{
    struct search_row search = {.id = 1};
    ARRAY_EACH (failure, failures) {
        if (search.failures == MAX_FAILURES)
            break;
        struct failure_row row = {
            .id = ++search.failures,
            .process = failure->process,
            .kind = failure->kind,
            .test = short_bytes(failure->test),
            .message = short_bytes(failure->message),
            .point = short_bytes(failure->point),
        };
        if (!database_put(database, TABLE_FAILURES, &row, error) ||
            !put_details(database, row.id, failure, error))
            return false;
    }
    return database_put(database, TABLE_SEARCH, &search, error);
}
