// Only a run's first failures have points at the start. This finds that of a later one.
#include "replayer/failures/failures.h"
#include "server/debugger/state.h"

// Other threads read the run's failures, so the point is found for a copy.
static struct failure copy_identity(const struct failure *failure)
{
    return (struct failure){.process = failure->process,
                            .test = copy_text(failure->test),
                            .message = copy_text(failure->message),
                            .point = copy_text(failure->point),
                            .test_file = copy_text(failure->test_file),
                            .test_line = failure->test_line};
}

bool debugger_find_failure(struct debugger *debugger, size_t index, struct point *point,
                           struct error *error)
{
    struct reader *reader = debugger->options.recorded->reader;
    const failure_list *failures = &reader_run(reader)->failures;
    if (index >= failures->count)
        return fail_as(error, ERROR_INVALID, "the run has no such failure");
    struct failure failure = copy_identity(&failures->items[index]);
    struct failure_options options = {.memory = debugger->options.memory};
    prefetch_stop(debugger);
    bool is_fine = *failure.point || failures_place(reader, options, &failure, error);
    *point = point_of(failure.point);
    failure_free(&failure);
    return is_fine &&
           (point->process || fail_as(error, ERROR_INVALID, "that failure has no point to go to"));
}
