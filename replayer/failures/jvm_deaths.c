// Finds where a JVM was when a signal or the time limit ended it.
#include "replayer/failures/jvm.h"
#include "replayer/jvm/history.h"

bool jvm_place_death(struct process_search search, ending_list *endings, struct error *error)
{
    struct history *history = history_open(search.reader, search.process, error);
    struct replica *end =
        history ? history_visit(history, history_point(history, "end"), error) : NULL;
    if (end) {
        char point[JVM_POINT_SIZE];
        write_jvm_point(point, search.process->id,
                        (struct jvm_point){.event = replica_place(end).event});
        replace_text(&endings->items->failure.point, copy_text(point));
    }
    bool found = end;
    replica_free(end);
    history_close(history);
    return found;
}
