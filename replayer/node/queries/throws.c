// Lists the throws of each thread in one replay. Those that came out of a library or an `await` are
// then searched for, to give them a point in the user's own frame.
#include "replayer/queries/throws.h"

#include "replayer/node/queries/queries.h"
#include "replayer/node/queries/tracer.h"
#include "replayer/node/search/listings.h"
#include "replayer/process/responses.h"

struct listing {
    const struct throw_options *options;
    struct tracer tracer;
    size_t first; // the index of the thread's first in the list
    ARRAY(struct listed_throw) reported;
};

static void add_throw(struct listing *listing, const void *data)
{
    if (listing->reported.count == MOST_THROWS) {
        *listing->options->is_cut = true;
        return;
    }
    const struct js_thread *thread = listing->tracer.thread;
    struct listed_throw reported = RESPONSE_HEAD(struct listed_throw, data);
    struct caller location = reported.location;
    json_t *frame = js_frame_json(
        "", js_original(&listing->tracer.scripts, location.script, location.line, location.column));
    struct throw throw = {.point =
                              node_point(thread->process->id, thread->number, reported.event_offset,
                                         reported.how == THROWN_AT_HIT ? &reported.hit : NULL),
                          .attempt = reported.event_offset.attempt,
                          .url = copy_text(string_member(frame, "url")),
                          .line = int_member(frame, "line"),
                          .message = copy_text((const char *)data + sizeof reported)};
    json_decref(frame);
    ARRAY_PUSH(listing->options->throws, throw);
    ARRAY_PUSH(&listing->reported, reported);
}

static void take_response(void *context, struct message response, const void *data)
{
    struct listing *listing = context;
    if (response.type == RESPONSE_THROW)
        add_throw(listing, data);
    else if (response.type == RESPONSE_THROWS_FATE &&
             response.fate.number - 1 < listing->reported.count)
        listing->options->throws->items[listing->first + response.fate.number - 1].is_uncaught =
            response.fate.is_uncaught;
}

static bool choose_no_function(void *context, const struct traced_function *function)
{
    (void)context, (void)function;
    return false;
}

static bool place_throws(const struct listing *listing, struct error *error)
{
    const struct js_thread *thread = listing->tracer.thread;
    const struct throw_options *options = listing->options;
    struct target *target = NULL;
    bool fine = true;
    for (size_t i = 0; fine && i < listing->reported.count; i++) {
        const struct listed_throw *reported = &listing->reported.items[i];
        struct throw *throw = &options->throws->items[listing->first + i];
        bool is_placed = reported->how == THROWN_AT_HIT && reported->hit.depth == reported->depth;
        if (is_placed || !options->is_wanted(options->context, throw))
            continue;
        target = target ?: js_thread_open(thread, error);
        fine = target &&
               cursor_place_throw(node_target(target)->cursor, reported, &throw->point, error);
    }
    thread->scope->debugger->close(target);
    return fine;
}

static bool list_thread(const struct js_thread *thread, const struct throw_options *options,
                        struct error *error)
{
    struct listing listing = {.options = options, .first = options->throws->count};
    listing.tracer = (struct tracer){.thread = thread,
                                     .choose = choose_no_function,
                                     .observer = {.handle = take_response, .context = &listing}};
    bool fine = tracer_start(&listing.tracer, REQUEST_LIST_THROWS, error) &&
                tracer_advance(&listing.tracer, error);
    if (!fine && error->code == ERROR_DIVERGED) {
        query_scope_note(thread->scope, "%s\nthe list of process %d ends there", error->text,
                         thread->process->id);
        fine = true;
    }
    fine = fine && place_throws(&listing, error);
    tracer_close(&listing.tracer);
    free(listing.reported.items);
    return fine;
}

bool node_query_throws(const struct query_scope *scope, const struct throw_options *options,
                       struct error *error)
{
    js_thread_list threads = js_threads_in(scope);
    bool fine = true;
    ARRAY_EACH (thread, &threads)
        fine = fine && list_thread(thread, options, error);
    free(threads.items);
    return fine;
}
