// Finds where the errors of a Node process began. A replay makes the marks again, and reports each
// error's origin just before its mark.
#include "recorder/syscalls/marks.h"
#include "replayer/node/failures/search.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ORIGINS = 1 << 22 };

// Each Worker takes a replay of the whole process, so without a limit the search would grow with
// the square of their number. A later Worker's error is placed when it is asked for.
enum { MOST_WORKERS_PLACED = 4 };

struct reported_origin {
    struct error_origin origin;
    char *message;
    uint64_t event; // of the mark that followed it
    bool is_taken;
};

struct origins {
    ARRAY(struct reported_origin) list;
    size_t marked; // how many have their mark's event
};

// The response's data is followed by a NUL.
static const char *message_of_mark(const char *data)
{
    size_t at = sizeof(struct sent_mark);
    for (int i = 0; i < SENT_MESSAGE; i++)
        at += strlen(data + at) + 1;
    return data + at;
}

static void collect_origin(void *context, struct message response, const void *data)
{
    struct origins *origins = context;
    struct reported_origin reported = {0};
    struct sent_mark mark;
    if (response.type == RESPONSE_ORIGIN && origins->list.count < MOST_ORIGINS) {
        memcpy(&reported.origin, data, sizeof reported.origin);
        reported.message = copy_text((const char *)data + sizeof reported.origin);
        ARRAY_PUSH(&origins->list, reported);
    } else if (response.type == RESPONSE_MARK) {
        memcpy(&mark, data, sizeof mark);
        for (; origins->marked < origins->list.count; origins->marked++) {
            struct reported_origin *own = &origins->list.items[origins->marked];
            own->event = mark.event;
            if (!own->origin.is_cause)
                replace_text(&own->message, copy_text(message_of_mark(data)));
        }
    }
}

static void origins_free(struct origins *origins)
{
    ARRAY_EACH (reported, &origins->list)
        free(reported->message);
    free(origins->list.items);
}

// Errors that follow the same event are told apart by their messages, and then by their order.
static struct reported_origin *take_origin(struct origins *origins, const struct mark *mark)
{
    ARRAY_EACH (each, &origins->list) {
        if (each->event == mark->event && !each->origin.is_cause && !each->is_taken &&
            !strncmp(each->message, mark->message, strlen(mark->message))) {
            each->is_taken = true;
            return each;
        }
    }
    return NULL;
}

static bool place_causes(struct process_search search, struct cursor *cursor,
                         const struct origins *origins, const struct reported_origin *wrapper,
                         struct placed_error *placed, struct error *error)
{
    const struct reported_origin *end = origins->list.items + origins->list.count;
    for (const struct reported_origin *each = wrapper + 1; each < end && each->origin.is_cause;
         each++) {
        struct related_error cause = {.relation = RELATED_CAUSE,
                                      .message = copy_text(each->message),
                                      .point = copy_text(""),
                                      .file = copy_text("")};
        struct position position;
        bool guessed;
        bool fine = cursor_blame_error(cursor, &each->origin, &position, &guessed, error)
                        ? guessed || node_describe_position(search, cursor, position, &cause.point,
                                                            &cause.file, &cause.line, error)
                        : failures_can_skip("the point of a cause", error);
        ARRAY_PUSH(&placed->causes, cause);
        if (!fine)
            return false;
    }
    return true;
}

static bool place_error(struct process_search search, struct cursor *cursor,
                        struct origins *origins, struct placed_error *placed, struct error *error)
{
    const struct reported_origin *reported = take_origin(origins, placed->mark);
    struct position position;
    if (!reported && !node_first_pass_was_whole(cursor, error))
        return false;
    if (!cursor_has_inspector(cursor))
        return true;
    // The hooks of the release that made the recording may have seen what today's do not.
    placed->guessed = !reported;
    if (!(reported
              ? cursor_blame_error(cursor, &reported->origin, &position, &placed->guessed, error)
              : cursor_blame_event(cursor, placed->mark->event, &position, error)))
        return false;
    return node_describe_position(search, cursor, position, &placed->point, &placed->file,
                                  &placed->line, error) &&
           (!reported || place_causes(search, cursor, origins, reported, placed, error));
}

static bool place_in_thread(struct process_search search, int thread, placed_error_list *errors,
                            struct error *error)
{
    uint64_t last_event = 0;
    ARRAY_EACH (placed, errors)
        if (placed->mark->thread == thread)
            last_event = placed->mark->event;
    if (!last_event)
        return true;
    struct cursor *cursor = node_open_for_search(search, thread, error);
    if (!cursor)
        return false;
    struct origins origins = {0};
    bool fine = cursor_await_event(cursor, last_event + 1, error);
    cursor_take_events(cursor, (struct observer){.handle = collect_origin, .context = &origins});
    ARRAY_EACH (placed, errors)
        if (fine && placed->mark->thread == thread)
            fine = place_error(search, cursor, &origins, placed, error);
    // If the replay diverges before a Worker starts, only the main thread can be opened.
    ARRAY_EACH (placed, errors)
        if (!fine && error->code == ERROR_DIVERGED && placed->mark->thread == thread &&
            !cursor_has_inspector(cursor))
            failures_place_at_event(search, 0, placed);
    origins_free(&origins);
    cursor_close(cursor);
    return fine;
}

// The errors are in the order of the run, so those of the first Workers to fail get points.
bool node_place_errors(struct process_search search, placed_error_list *errors, struct error *error)
{
    bool fine = place_in_thread(search, 0, errors, error);
    int done[MOST_WORKERS_PLACED];
    size_t count = 0;
    ARRAY_EACH (placed, errors) {
        int thread = placed->mark->thread;
        bool is_new = thread != 0;
        for (size_t i = 0; i < count; i++)
            is_new &= done[i] != thread;
        if (!is_new || count == MOST_WORKERS_PLACED || !node_worker_number(search.process, thread))
            continue;
        done[count++] = thread;
        fine = place_in_thread(search, thread, errors, error) && fine;
    }
    size_t full_workers = 0;
    ARRAY_EACH (placed, errors)
        if (node_tells_of_full_worker(placed->mark) && full_workers++ < MOST_WORKERS_PLACED)
            fine = fine && node_place_full_worker(search, placed, error);
    return fine;
}
