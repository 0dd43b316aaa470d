// Lists the changes of a variable or a slot, in one pass from the start of the JVM to the present.
#include "replayer/queries/changes.h"

#include "replayer/jvm/listings.h"
#include "replayer/jvm/queries/queries.h"
#include "replayer/jvm/search/watchpoints.h"
#include "replayer/jvm/target/target.h"
#include "replayer/process/responses.h"

#include <sys/param.h>

struct listing {
    const struct query_scope *scope;
    struct change_list *changes;
};

static void take_change(void *context, struct message response, const void *data)
{
    const struct listing *listing = context;
    if (response.type != JVM_RESPONSE_CHANGED)
        return;
    struct jvm_listed_change reported = RESPONSE_HEAD(struct jvm_listed_change, data);
    if (reported.begins_call) {
        change_list_free(listing->changes);
        return;
    }
    int process = listing->scope->process;
    const char *source = jvm_response_text(response, data, sizeof reported, 0);
    change_list_add(listing->changes,
                    (struct change){
                        .point = point_from_jvm(process, reported.point),
                        .url = jvm_query_source_url(&listing->scope->recorded, process, source),
                        .line = MAX(reported.line, 0),
                        .text = copy_text(jvm_response_text(response, data, sizeof reported, 1)),
                        .is_guess = reported.is_guess,
                    });
}

static bool start_listing(const struct query_scope *scope, const struct jvm_watch_target *watched,
                          struct replica *copy, struct error *error)
{
    struct jvm_change_listing listing = {0};
    if (jvm_watch_target_is_variable(watched))
        listing = (struct jvm_change_listing){
            .method = *watched->keys.items, .tid = watched->here.tid, .depth = watched->here.depth};
    struct buffer data = {0};
    buffer_append(&data, &listing, sizeof listing);
    buffer_append(&data, watched->expression, strlen(watched->expression) + 1);
    jvm_query_add_users_files(scope, &data);
    struct message request = {.type = JVM_REQUEST_LIST_CHANGES, .size = (uint32_t)data.size};
    bool fine = jvm_request(copy, request, data.data, (struct observer){0}, error);
    free(data.data);
    return fine;
}

static bool run_to_anchor(struct replica *copy, struct jvm_point anchor, struct observer observer,
                          struct error *error)
{
    struct message run = {.type = JVM_REQUEST_RUN, .run.until = anchor.event};
    struct message reach = {.type = JVM_REQUEST_REACH,
                            .hit = {.key = anchor.key, .ordinal = anchor.ordinal}};
    return (replica_status(copy).event >= anchor.event ||
            jvm_request(copy, run, NULL, observer, error)) &&
           (!anchor.key || is_at_end(copy) || jvm_request(copy, reach, NULL, observer, error)) &&
           jvm_request(copy, (struct message){.type = JVM_REQUEST_FLUSH_CHANGES}, NULL, observer,
                       error);
}

bool jvm_query_changes(const struct query_scope *scope, struct target *target,
                       const struct change_options *options, struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    const struct jvm_stop *stop = jvm_present(jvm);
    struct jvm_watch_target watched = {0};
    struct replica *copy = history_visit(jvm->history, stop->point, error);
    bool fine = copy && jvm_watch_target_open(&watched, copy, stop->point,
                                              jvm_stop_frame(stop, options->frame),
                                              options->expression, error);
    replica_free(copy);
    copy = fine ? jvm_follow_from_start(jvm->history, &watched, error) : NULL;
    struct listing listing = {.scope = scope, .changes = options->changes};
    fine = copy && start_listing(scope, &watched, copy, error) &&
           run_to_anchor(copy, stop->point,
                         (struct observer){.handle = take_change, .context = &listing}, error);
    replica_free(copy);
    jvm_watch_target_close(&watched);
    return fine;
}
