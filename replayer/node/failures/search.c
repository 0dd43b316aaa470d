#include "replayer/node/failures/search.h"

#include "base/log.h"
#include "recorder/launcher/marks.h"
#include "replayer/run/recorded_sources.h"

struct cursor *node_open_for_search(struct process_search search, int thread, struct error *error)
{
    struct timeline_options options = {.purpose = TO_FIND_FAILURES, .memory = search.memory};
    return cursor_open(search.reader, search.process, thread, options, error);
}

static bool read_from_recording(void *context, const char *path, struct buffer *content)
{
    const struct process_search *search = context;
    struct recorded_sources recorded;
    struct error error;
    bool is_open = recorded_sources_open(&recorded, search->reader, &error);
    if (!is_open)
        LOG("failures", "a location is given without its source map: %s", error.text);
    bool found = is_open && recorded_sources_read(&recorded, search->process->id, path, content);
    recorded_sources_close(&recorded);
    return found;
}

// This collects the marks that the replays of a process send.
struct mark_collector {
    struct process_search search;
    struct locator locator;
    mark_list *marks;
};

static void collector_open(struct mark_collector *collector, struct process_search search,
                           mark_list *marks)
{
    *collector = (struct mark_collector){.search = search, .marks = marks};
    collector->locator = (struct locator){
        .files = {.read = read_from_recording, .context = &collector->search},
        .directory = search.process->directory,
    };
}

static void collect_mark(void *context, struct message response, const void *data)
{
    struct mark_collector *collector = context;
    struct mark mark;
    if (response.type == RESPONSE_MARK && collector->marks->count < MAX_MARKS &&
        mark_decode(data, response.size, collector->search.process->id, &collector->locator, &mark))
        ARRAY_PUSH(collector->marks, mark);
}

static bool locate_file(struct process_search search, struct replica *replica, char **file,
                        int *line, struct error *error)
{
    mark_list located = {0};
    struct mark_collector collector;
    collector_open(&collector, search, &located);
    bool fine =
        replica_run(replica, (struct message){.type = REQUEST_LOCATE}, NULL,
                    (struct observer){.handle = collect_mark, .context = &collector}, error);
    if (fine && located.count && *located.items->file) {
        replace_text(file, copy_text(located.items->file));
        *line = located.items->line;
    }
    locator_free(&collector.locator);
    mark_list_free(&located);
    return fine || failures_can_skip("the file of a point", error);
}

bool node_describe_position(struct process_search search, struct cursor *cursor,
                            struct position position, char **point, char **file, int *line,
                            struct error *error)
{
    struct cursor_stop stop = {0};
    struct cursor_move move = {.kind = TO_POSITION, .position = position};
    if (!cursor_plan(cursor, &move, &stop, error))
        return failures_can_skip("the point of a position", error);
    char text[POINT_SIZE];
    point_format(cursor_point(cursor, &stop), text);
    replace_text(point, copy_text(text));
    bool fine =
        stop.position.owner != OWNER_USER || locate_file(search, stop.replica, file, line, error);
    replica_free(stop.replica);
    return fine;
}

bool node_first_pass_was_whole(struct cursor *cursor, struct error *error)
{
    return cursor_is_empty(cursor) || cursor_check_first_pass(cursor, error);
}

static bool replay_thread(struct mark_collector *collector, int thread, struct error *error)
{
    struct cursor *cursor = node_open_for_search(collector->search, thread, error);
    if (!cursor)
        return false;
    bool fine =
        cursor_await_event(cursor, END_OF_TIME, error) && node_first_pass_was_whole(cursor, error);
    cursor_take_events(cursor, (struct observer){.handle = collect_mark, .context = collector});
    cursor_close(cursor);
    return fine;
}

static bool replay_marks(struct process_search search, mark_list *marks, struct error *error)
{
    struct mark_collector collector;
    collector_open(&collector, search, marks);
    bool fine = replay_thread(&collector, 0, error);
    ARRAY_EACH (worker, &search.process->workers)
        fine = fine && replay_thread(&collector, worker->thread, error);
    locator_free(&collector.locator);
    return fine;
}

const struct failure_ops node_failure_ops = {
    .rethrows_in_parent = true,
    .status_setter = "exitCode",
    .replay_marks = replay_marks,
    .place_errors = node_place_errors,
    .place_exit = node_place_exit,
    .place_death = node_place_death,
};
