// Finds where a Node process was when a signal or the time limit ended it.
#include "replayer/failures/node.h"

#include <string.h>

static void hear_of_hang(void *is_busy, struct message report, const void *data)
{
    struct verdict verdict;
    if (report.type != REPORT_FAILURE || report.size < sizeof verdict)
        return;
    memcpy(&verdict, data, sizeof verdict);
    *(bool *)is_busy |= verdict.kind == FAILURE_TIMEOUT;
}

// The main thread has the first ending. A Worker gets one of its own if it was busy.
static bool place_thread(struct process_search search, int thread, ending_list *endings,
                         struct error *error)
{
    struct timeline *timeline = node_open_for_search(search, thread, error);
    if (!timeline)
        return false;
    bool is_busy = false, fine = timeline_await_end(timeline, error) || timeline_is_empty(timeline);
    timeline_take_news(timeline, (struct observer){hear_of_hang, &is_busy});
    if (thread && is_busy) {
        struct failure first = endings->items->failure;
        ARRAY_PUSH(endings, (struct ending){.failure = {.process = first.process,
                                                        .kind = first.kind,
                                                        .test = copy_text(first.test),
                                                        .message = copy_text(first.message),
                                                        .point = copy_text(""),
                                                        .file = copy_text("")}});
    }
    struct ending *ending = thread && !is_busy ? NULL : &endings->items[endings->count - 1];
    struct position position = {0};
    struct error ignored;
    if (ending && is_busy) {
        ending->is_busy = true;
        replace_text(&ending->failure.message,
                     format_text("still computing%s", strstr(ending->failure.message, " when")));
    }
    if (ending && !timeline_trouble(timeline) &&
        timeline_blame(timeline, NULL, &position, &ignored))
        node_describe_position(search, timeline, position, &ending->failure.point,
                               &ending->failure.file, &ending->failure.line);
    timeline_close(timeline);
    return fine;
}

bool node_place_death(struct process_search search, ending_list *endings, struct error *error)
{
    bool fine = place_thread(search, 0, endings, error);
    if (endings->items->failure.kind == FAILURE_TIMEOUT)
        ARRAY_EACH (worker, &search.process->workers)
            fine = fine && place_thread(search, worker->thread, endings, error);
    return fine;
}
