#include "replayer/node/failures/search.h"

#include "recorder/launcher/marks.h"
#include "replayer/run/recorded_sources.h"

#include <stdlib.h>
#include <string.h>

struct timeline *node_open_for_search(struct process_search search, int thread, struct error *error)
{
    struct timeline_client client = {
        .interrupt = -1, .memory = search.memory, .seeks_failures = true};
    return timeline_open(search.reader, search.process, thread, client, error);
}

size_t node_worker_number(const struct process *process, int thread)
{
    ARRAY_EACH (worker, &process->workers)
        if (worker->thread == thread)
            return (size_t)(worker - process->workers.items) + 1;
    return 0;
}

static bool read_from_recording(void *context, const char *path, struct buffer *content)
{
    const struct process_search *search = context;
    struct shelf shelf;
    struct error error; // a place is then given as it is in the script
    bool found = shelf_open(&shelf, search->reader, &error) &&
                 shelf_read(&shelf, search->process->id, path, content);
    shelf_close(&shelf);
    return found;
}

// What the replays of a process have told.
struct hearing {
    struct process_search search;
    struct locator locator;
    mark_list *marks;
};

static void hearing_open(struct hearing *hearing, struct process_search search, mark_list *marks)
{
    *hearing = (struct hearing){.search = search, .marks = marks};
    hearing->locator = (struct locator){
        .files = {.read = read_from_recording, .context = &hearing->search},
        .directory = search.process->directory,
    };
}

static void hear_mark(void *context, struct message report, const void *data)
{
    struct hearing *hearing = context;
    struct mark mark;
    if (report.type == REPORT_MARK && hearing->marks->count < MAX_MARKS &&
        mark_decode(data, report.size, hearing->search.process->id, &hearing->locator, &mark))
        ARRAY_PUSH(hearing->marks, mark);
}

static void locate_file(struct process_search search, struct replica *replica, char **file,
                        int *line)
{
    mark_list places = {0};
    struct hearing hearing;
    struct error error; // the point is worth having without its file
    hearing_open(&hearing, search, &places);
    if (run_errand(replica, (struct message){.type = ORDER_LOCATE}, NULL,
                   (struct observer){hear_mark, &hearing}, &error) &&
        places.count && *places.items->file) {
        replace_text(file, copy_text(places.items->file));
        *line = places.items->line;
    }
    locator_free(&hearing.locator);
    mark_list_free(&places);
}

bool node_describe_position(struct process_search search, struct timeline *timeline,
                            struct position position, char **point, char **file, int *line)
{
    struct stop stop = {0};
    struct error error;
    char text[POINT_SIZE];
    if (!timeline_plan(timeline, &(struct move){.kind = TO_POSITION, .position = position}, &stop,
                       &error))
        return false;
    timeline_point(timeline, &stop, text);
    replace_text(point, copy_text(text));
    if (stop.position.owner == OWNER_USER)
        locate_file(search, stop.replica, file, line);
    replica_free(stop.replica);
    return true;
}

bool node_first_pass_was_whole(struct timeline *timeline, struct error *error)
{
    return !timeline_trouble(timeline) || timeline_is_empty(timeline) ||
           fail(error, "%s", timeline_trouble(timeline));
}

static bool replay_thread(struct hearing *hearing, int thread, struct error *error)
{
    struct timeline *timeline = node_open_for_search(hearing->search, thread, error);
    if (!timeline)
        return false;
    bool fine = timeline_await_event(timeline, END_OF_TIME, error) &&
                node_first_pass_was_whole(timeline, error);
    timeline_take_news(timeline, (struct observer){hear_mark, hearing});
    timeline_close(timeline);
    return fine;
}

static bool replay_marks(struct process_search search, mark_list *marks, struct error *error)
{
    struct hearing hearing;
    hearing_open(&hearing, search, marks);
    bool fine = replay_thread(&hearing, 0, error);
    ARRAY_EACH (worker, &search.process->workers)
        fine = fine && replay_thread(&hearing, worker->thread, error);
    locator_free(&hearing.locator);
    return fine;
}

const struct runtime_search node_search = {
    .replay_marks = replay_marks,
    .place_errors = node_place_errors,
    .place_exit = node_place_exit,
    .place_death = node_place_death,
};
