// The text of sources, and the spots in them at which the program can stop.
#include "server/debugger/state.h"

#include <limits.h>
#include <stdlib.h>

// A breakpoint on a line with no code moves down to the next that has some, but no further.
enum { FURTHEST_LINES = 200 };

json_t *debugger_source_text(struct debugger *debugger, struct source source, struct error *error)
{
    struct target *target = debugger->target;
    json_t *text;
    if (source.original == OWN_TEXT) {
        RETRY_IF_KILLED(error, text = target->ops->script_text(target, source.code->script, error));
        return text;
    }
    text = json_incref((json_t *)source.code->originals.items[source.original].content);
    if (!text)
        fail_as(error, ERROR_INVALID, "the recording does not have that source");
    return text;
}

bool debugger_breakable_spots(struct debugger *debugger, struct script_range range,
                              spot_list *spots, struct error *error)
{
    struct target *target = debugger->target;
    return RETRY_IF_KILLED(error, target->ops->breakable_spots(target, range, spots, error));
}

// The generated code that holds all of a line. It is empty if there is none.
static struct script_range range_of_line(struct source source, int line)
{
    struct script_range range = {.script = source.code->script};
    if (source.original == OWN_TEXT) {
        range.from.line = line;
        range.until.line = line + 1;
        return range;
    }
    const segment_list *segments = code_segments(source.code);
    range.from.line = INT_MAX;
    ARRAY_EACH (segment, segments) {
        if (segment->source != source.original || segment->original.line != line)
            continue;
        if (spot_compare(segment->generated, range.from) < 0)
            range.from = segment->generated;
        bool is_last = segment + 1 == segments->items + segments->count;
        range.until =
            is_last ? (struct spot){.line = segment->generated.line + 1} : segment[1].generated;
    }
    return range;
}

bool debugger_breakables(struct debugger *debugger, struct source source, int line,
                         breakable_list *breakables, struct error *error)
{
    if (line >= INT_MAX - FURTHEST_LINES)
        return true;
    struct script_range range = range_of_line(source, line);
    if (spot_compare(range.from, range.until) >= 0)
        return true;
    spot_list spots = {0};
    bool is_fine = debugger_breakable_spots(debugger, range, &spots, error);
    ARRAY_EACH (spot, &spots) {
        struct source_spot original = source.original == OWN_TEXT
                                          ? (struct source_spot){.source = source, .spot = *spot}
                                          : code_original(source.code, *spot);
        if (original.source.original == source.original && original.spot.line == line)
            ARRAY_PUSH(breakables,
                       (struct breakable){.generated = *spot, .original = original.spot});
    }
    free(spots.items);
    return is_fine;
}

bool debugger_find_breakable(struct debugger *debugger, struct source source, struct spot wanted,
                             struct breakable *found, struct error *error)
{
    for (int below = 0; below < FURTHEST_LINES && wanted.line < INT_MAX - below; below++) {
        breakable_list breakables = {0};
        if (!debugger_breakables(debugger, source, wanted.line + below, &breakables, error))
            return false;
        ARRAY_EACH (breakable, &breakables) {
            if (spot_compare(breakable->original, wanted) < 0)
                continue;
            *found = *breakable;
            free(breakables.items);
            return true;
        }
        free(breakables.items);
    }
    return fail_as(error, ERROR_INVALID, "no code runs at or after that line");
}
