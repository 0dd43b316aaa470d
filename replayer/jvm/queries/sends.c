// Lists the sends of a JVM, and finds the call in the user's frame for the one that is chosen.
#include "replayer/queries/sends.h"

#include "replayer/jvm/failures/origins.h"
#include "replayer/jvm/queries/queries.h"
#include "replayer/jvm/target/target.h"

struct listing {
    int process;
    send_list sends;
    ARRAY(struct jvm_caller) callers; // one for each send
};

static void take_send(void *context, struct message response, const void *data)
{
    struct listing *listing = context;
    if (response.type != JVM_RESPONSE_SEND || listing->sends.count == MOST_SENDS)
        return;
    struct jvm_send send;
    memcpy(&send, data, sizeof send);
    ARRAY_PUSH(&listing->sends, (struct send){.point = point_from_jvm(listing->process, send.point),
                                              .rank = send.rank,
                                              .medium = (enum send_medium)send.medium});
    ARRAY_PUSH(&listing->callers, send.caller);
}

static bool list_sends(const struct query_scope *scope, struct history *history,
                       const struct send_options *options, struct listing *listing,
                       struct error *error)
{
    struct buffer data = {0};
    buffer_append(&data, options->sought, sizeof *options->sought);
    jvm_query_add_users_files(scope, &data);
    struct message request = {
        .type = JVM_REQUEST_SENDS, .size = (uint32_t)data.size, .run.until = options->until};
    struct replica *copy =
        history_visit(history, (struct jvm_point){.event = history_start(history)}, error);
    struct observer observer = {.handle = take_send, .context = listing};
    bool is_listed =
        copy && (is_at_end(copy) || jvm_request(copy, request, data.data, observer, error) ||
                 error->code == ERROR_DIVERGED);
    replica_free(copy);
    free(data.data);
    return is_listed;
}

static bool find_call(struct history *history, const struct listing *listing, size_t index,
                      struct chosen_send *chosen, struct error *error)
{
    struct jvm_replay replay = {.process = listing->process, .history = history};
    struct call_search search = {.caller = listing->callers.items[index],
                                 .latest = point_to_jvm(listing->sends.items[index].point)};
    struct jvm_hit hit;
    if (!jvm_replay_find_call(&replay, search, &hit, error))
        return false;
    if (hit.point.event)
        chosen->point = point_from_jvm(listing->process, hit.point);
    return true;
}

bool jvm_query_sends(const struct query_scope *scope, const struct send_options *options,
                     struct error *error)
{
    struct target *target = scope->debugger->open(scope, query_scope_process(scope), 0, error);
    if (!target)
        return false;
    struct history *history = jvm_target_of(target)->history;
    struct listing listing = {.process = scope->process};
    bool fine = list_sends(scope, history, options, &listing, error);
    size_t index = fine ? options->choose(options->context, &listing.sends) : SIZE_MAX;
    if (index < listing.sends.count)
        fine = find_call(history, &listing, index, options->chosen, error);
    free(listing.sends.items);
    free(listing.callers.items);
    scope->debugger->close(target);
    return fine;
}
