// Counts a JVM's live objects by class.
#include "replayer/jvm/queries/queries.h"
#include "replayer/jvm/search/test_points.h"

struct counting {
    struct class_counts *counts;
    uint64_t sign;
};

static void take_class(void *context, struct message response, const void *data)
{
    const struct counting *counting = context;
    if (response.type == JVM_RESPONSE_CLASS)
        class_counts_add(counting->counts, data, counting->sign * response.instances.count,
                         counting->sign * response.instances.bytes);
}

static bool count_at(const struct query_scope *scope, struct history *history, const char *at,
                     struct counting counting, struct error *error)
{
    struct jvm_point point;
    if (!jvm_find_point(history, &scope->recorded, at, &point, error))
        return false;
    struct replica *copy = history_visit(history, point, error);
    bool done =
        copy && jvm_request(copy, (struct message){.type = JVM_REQUEST_HEAP}, NULL,
                            (struct observer){.handle = take_class, .context = &counting}, error);
    replica_free(copy);
    return done;
}

bool jvm_query_heap(const struct query_scope *scope, const char *at, const char *since,
                    struct class_counts *counts, FILE *snapshot, struct error *error)
{
    (void)snapshot;
    struct history *history = history_open(scope->reader, query_scope_process(scope), error);
    bool done = history &&
                (!since || count_at(scope, history, since,
                                    (struct counting){.counts = counts, .sign = -1}, error)) &&
                count_at(scope, history, at, (struct counting){.counts = counts, .sign = 1}, error);
    history_close(history);
    return done;
}
