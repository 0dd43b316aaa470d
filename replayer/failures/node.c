#include "replayer/failures/node.h"

#include "recorder/node/locator.h"
#include "replayer/shelf.h"

#include <stdlib.h>
#include <string.h>

struct timeline *node_open_for_search(struct process_search search, int thread, struct error *error)
{
    struct timeline_client client = {
        .interrupt = -1, .memory = search.memory, .seeks_failures = true};
    return timeline_open(search.reader, search.process, thread, client, error);
}

bool node_describe_position(struct process_search search, struct timeline *timeline,
                            struct position position, char **point, char **file, int *line)
{
    (void)search, (void)file, (void)line;
    struct stop stop = {0};
    struct error error;
    char text[POINT_SIZE];
    if (!timeline_plan(timeline, &(struct move){.kind = TO_POSITION, .position = position}, &stop,
                       &error))
        return false;
    timeline_point(timeline, &stop, text);
    replace_text(point, copy_text(text));
    replica_free(stop.replica);
    return true;
}

static bool replay_marks(struct process_search search, mark_list *marks, struct error *error)
{
    (void)search, (void)marks, (void)error;
    return true;
}

static bool place_errors(struct process_search search, placed_error_list *errors,
                         struct error *error)
{
    (void)search, (void)errors, (void)error;
    return true;
}

static bool place_exit(struct process_search search, bool may_guess, ending_list *endings,
                       struct error *error)
{
    (void)may_guess;
    return node_place_death(search, endings, error);
}

const struct runtime_search node_search = {
    .replay_marks = replay_marks,
    .place_errors = place_errors,
    .place_exit = place_exit,
    .place_death = node_place_death,
};
