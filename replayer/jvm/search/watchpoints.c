#include "replayer/jvm/search/watchpoints.h"

#include <stdlib.h>

struct resolution {
    struct jvm_watch_target *target;
    uint64_t number;
    bool has_fault;
    struct error *error;
};

static void take_target(void *context, struct message response, const void *data)
{
    struct resolution *resolution = context;
    if (response.type == JVM_RESPONSE_FAULT) {
        resolution->has_fault = true;
        fail_as(resolution->error, ERROR_INVALID, "%s", (const char *)data);
    } else if (response.type == JVM_RESPONSE_SLOT) {
        memcpy(&resolution->target->slot, data, sizeof(struct jvm_slot));
        resolution->number = response.index;
    }
    jvm_add_keys(&resolution->target->keys, response, data);
}

static bool resolve(struct resolution *resolution, struct replica *copy)
{
    const struct jvm_watch_target *target = resolution->target;
    return jvm_ask(copy, (struct message){.type = JVM_REQUEST_FIND_TARGET}, target->frame,
                   target->expression,
                   (struct observer){.handle = take_target, .context = resolution},
                   resolution->error) &&
           !resolution->has_fault;
}

bool jvm_watch_target_open(struct jvm_watch_target *target, struct replica *copy,
                           struct jvm_point anchor, struct jvm_query frame, const char *expression,
                           struct error *error)
{
    frame.licence = WITH_CALLS;
    *target = (struct jvm_watch_target){
        .anchor = anchor, .frame = frame, .expression = copy_text(expression)};
    if (!jvm_find_frame(copy, frame.thread, frame.frame, &target->here, error) ||
        !resolve(&(struct resolution){.target = target, .error = error}, copy))
        return false;
    return target->slot.size || target->keys.count ||
           fail_as(error, ERROR_INVALID, "nothing ever changes that");
}

void jvm_watch_target_close(struct jvm_watch_target *target)
{
    free(target->expression);
    free(target->keys.items);
    *target = (struct jvm_watch_target){0};
}

bool jvm_watch_target_number(const struct jvm_watch_target *target, struct replica *copy,
                             uint64_t *number, struct error *error)
{
    struct jvm_watch_target again = {.frame = target->frame, .expression = target->expression};
    struct resolution resolution = {.target = &again, .error = error};
    bool fine = resolve(&resolution, copy);
    *number = resolution.number;
    free(again.keys.items);
    return fine;
}

bool jvm_variable_changes_at(const struct jvm_watch_target *target, const struct jvm_hit *hit)
{
    ARRAY_EACH (key, &target->keys)
        if (*key == hit->point.key)
            return hit->tid == target->here.tid && hit->depth == target->here.depth;
    return false;
}

// An empty expression asks where the collection is moving the value from. If it is moving none,
// `older` gets no slot.
static bool find_older_slot(struct history *history, struct jvm_point write, int32_t index,
                            struct jvm_watch_target *older, bool *is_lost, struct error *error)
{
    static char nothing[] = "";
    *older = (struct jvm_watch_target){
        .anchor = write, .frame = {.first = index, .licence = WITH_CALLS}, .expression = nothing};
    struct resolution resolution = {.target = older, .error = error};
    struct replica *copy = history_visit(history, write, error);
    bool fine = copy && (resolve(&resolution, copy) || resolution.has_fault);
    *is_lost = resolution.has_fault;
    replica_free(copy);
    ARRAY_FREE(&older->keys);
    return fine;
}

bool jvm_find_last_change(struct history *history, const struct jvm_watch_target *target,
                          struct jvm_change *found, struct error *error)
{
    struct jvm_watch_target older;
    const char *doubt = NULL;
    for (; target->slot.size; target = &older) {
        struct jvm_change_search search = {.target = target,
                                           .from = target->anchor,
                                           .backwards = true,
                                           .counts_making = !target->slot.is_static};
        if (!jvm_find_change(history, search, found, error))
            return false;
        doubt = found->doubt = found->doubt ?: doubt;
        if (!found->point.event || !target->slot.may_move)
            break;
        bool is_lost;
        if (!find_older_slot(history, found->point, target->slot.index, &older, &is_lost, error))
            return false;
        if (is_lost)
            found->doubt = "the collection may only have moved the value here, from an older write";
    }
    return true;
}
