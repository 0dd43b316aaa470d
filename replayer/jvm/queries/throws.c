// Lists the throws of each JVM in one replay.
#include "replayer/queries/throws.h"

#include "replayer/jvm/listings.h"
#include "replayer/jvm/queries/queries.h"
#include "replayer/process/responses.h"

#include <sys/param.h>

struct listing {
    const struct query_scope *scope;
    const struct throw_options *options;
    int process;
    size_t first; // the index of the JVM's first in the list
};

static void take_throw(void *context, struct message response, const void *data)
{
    const struct listing *listing = context;
    if (response.type != JVM_RESPONSE_THROWN)
        return;
    struct jvm_listed_throw reported = RESPONSE_HEAD(struct jvm_listed_throw, data);
    throw_list *throws = listing->options->throws;
    size_t count = throws->count - listing->first;
    if (reported.number - 1 < count) {
        throws->items[listing->first + reported.number - 1].is_uncaught = reported.is_uncaught;
    } else if (count == MOST_THROWS) {
        *listing->options->is_cut = true;
    } else {
        const char *source = jvm_response_text(response, data, sizeof reported, 0);
        ARRAY_PUSH(
            throws,
            (struct throw){
                .point = point_from_jvm(listing->process, reported.point),
                .url = jvm_query_source_url(&listing->scope->recorded, listing->process, source),
                .line = MAX(reported.line, 0),
                .message = copy_text(jvm_response_text(response, data, sizeof reported, 1)),
                .is_uncaught = reported.is_uncaught});
    }
}

static bool list_process(struct listing listing, const struct process *process, struct error *error)
{
    struct buffer files = {0};
    jvm_query_add_users_files(listing.scope, &files);
    struct message request = {.type = JVM_REQUEST_LIST_THROWS, .size = (uint32_t)files.size};
    struct observer observer = {.handle = take_throw, .context = &listing};
    struct history *history = history_open(listing.scope->reader, process, error);
    struct replica *copy =
        history ? history_visit(history, (struct jvm_point){.event = history_start(history)}, error)
                : NULL;
    bool fine =
        copy && (is_at_end(copy) || jvm_request(copy, request, files.data, observer, error));
    if (!fine && error->code == ERROR_DIVERGED) {
        query_scope_note(listing.scope, "%s\nthe list of process %d ends there", error->text,
                         process->id);
        fine = true;
    }
    replica_free(copy);
    history_close(history);
    free(files.data);
    return fine;
}

bool jvm_query_throws(const struct query_scope *scope, const struct throw_options *options,
                      struct error *error)
{
    ARRAY_EACH (process, &reader_run(scope->reader)->processes) {
        struct listing listing = {.scope = scope,
                                  .options = options,
                                  .process = process->id,
                                  .first = options->throws->count};
        if (query_scope_has(scope, process, &jvm_runtime) && process->events &&
            !jvm_query_ops.is_tool(process) && !list_process(listing, process, error))
            return false;
    }
    return true;
}
