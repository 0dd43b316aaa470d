// Finds what logpoints would have logged, and the code that has made a log call. It also gives
// processes in which the objects of a console entry can be inspected.
#include "replayer/node/search/state.h"

#include <stdlib.h>
#include <string.h>

struct collection {
    pthread_mutex_t lock;
    struct observer observer;
    size_t count;
};

struct log_collector {
    struct collection *collection;
    const struct window *window;
};

static void collect(void *context, struct message response, const void *data)
{
    const struct log_collector *collector = context;
    struct collection *collection = collector->collection;
    struct console_header header;
    if (response.type != RESPONSE_CONSOLE_ENTRY)
        return;
    memcpy(&header, data, sizeof header);
    uint64_t block = header.hit.moment.block;
    if (block < collector->window->from || block >= collector->window->until)
        return;
    pthread_mutex_lock(&collection->lock);
    collection->observer.handle(collection->observer.context, response, data);
    collection->count++;
    pthread_mutex_unlock(&collection->lock);
}

bool logs_scan(struct cursor *cursor, uint64_t from, uint64_t until, int interrupt,
               struct observer observer, struct error *error)
{
    struct replica *copy = cursor_configure(
        cursor, timeline_approach(cursor->timeline, from, interrupt, error), FOR_LOGGING, error);
    struct message request = {.type = REQUEST_SCAN, .scan = {.until = until, .mode = SCAN_ALL}};
    bool fine = copy && replica_run(copy, request, NULL, observer, error);
    replica_free(copy);
    return fine;
}

static bool scan_window(const struct window_search *search, struct window *window, int interrupt,
                        struct error *error)
{
    struct log_collector collector = {.collection = (struct collection *)search->context,
                                      .window = window};
    return logs_scan(search->cursor, window->from, window->until, interrupt,
                     (struct observer){.handle = collect, .context = &collector}, error);
}

bool cursor_collect_logs(struct cursor *cursor, uint64_t *from, uint64_t until, size_t enough,
                         struct observer observer, struct error *error)
{
    struct activity interest;
    struct collection collection = {.lock = PTHREAD_MUTEX_INITIALIZER, .observer = observer};
    uint64_t last_block;
    if (!cursor_await_block(cursor, until - 1, &last_block, error))
        return false;
    until = until > last_block ? last_block + 1 : until;
    struct window_search search = {.cursor = cursor,
                                   .backward = true,
                                   .from = *from,
                                   .until = until,
                                   .wanted = &interest,
                                   .scan = scan_window,
                                   .context = &collection};
    bool fine = pauses_ask_interest(cursor, FOR_LOGGING, &interest, &(uint64_t){0}, error);
    while (fine && search.from < search.until && collection.count < enough) {
        fine = windows_run_round(&search, error);
        cursor->progress = search.until;
    }
    if (fine)
        *from = search.until;
    windows_free(&search);
    return fine;
}

static bool has_logged(struct replica_status status, const void *header)
{
    return status.console_entries > ((const struct console_header *)header)->entries_before;
}

struct replica *cursor_copy_at_entry(struct cursor *cursor, const struct console_header *header,
                                     const char *condition, struct observer observer,
                                     struct error *error)
{
    struct replica *copy = NULL;
    struct message request = {.type = REQUEST_RUN_TO_ENTRY, .index = header->entries_before};
    if (condition) {
        struct position position;
        if (cursor_locate(cursor, header->hit, &position, error))
            copy = positions_visit(cursor, position.moment, error);
        request = (struct message){.type = REQUEST_LOG_HERE, .size = (uint32_t)strlen(condition)};
    } else {
        copy = timeline_copy_before(cursor->timeline, has_logged, header, cursor->client.interrupt,
                                    error);
    }
    if (!copy)
        return NULL;
    enum outcome outcome = replica_request(copy, request, condition, observer, error);
    if (outcome == OUTCOME_PARKED || outcome == OUTCOME_DONE)
        return copy;
    replica_fail_unexpected(outcome, error);
    replica_free(copy);
    return NULL;
}

// Gives the number of the innermost frame, from `first` on, that has that owner; or else the count.
static size_t innermost_of(const frame_list *frames, size_t first, enum owner owner)
{
    size_t at = first;
    while (at < frames->count && frames->items[at].owner != owner)
        at++;
    return at;
}

bool cursor_find_writer(struct cursor *cursor, struct point point, struct position *position,
                        struct error *error)
{
    bool is_in_callee = point.part_count;
    if (!(is_in_callee ? cursor_find_point(cursor, point, position, error)
                       : cursor_position_at_event(cursor, point.event, position, error)))
        return false;
    if (!position->moment.block) {
        *position = cursor->start;
        position->owner = OWNER_RUNTIME; // The program had yet to start.
        return true;
    }
    frame_list frames = {0};
    bool fine = positions_read_frames(cursor, position, &frames, NULL, error);
    size_t frame = innermost_of(&frames, is_in_callee, OWNER_USER);
    if (frame >= frames.count)
        frame = innermost_of(&frames, is_in_callee, OWNER_LIBRARY);
    if (fine && frame < frames.count)
        fine = origins_go_to_frame(cursor, *position, frame, position, error);
    free(frames.items);
    return fine;
}
