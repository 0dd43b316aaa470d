#include "replayer/node/asking.h"

#include "base/json_text.h"
#include "replayer/node/scripts.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// A breakpoint on a line with no code moves down to the next that has some.
enum { FURTHEST_LINES = 200 };

struct stretch {
    struct spot from, until;
};

// The generated code that holds all of a line. It is empty if there is none.
static struct stretch stretch_of(struct source source, int line)
{
    if (source.original == OWN_TEXT)
        return (struct stretch){{line, 0}, {line + 1, 0}};
    const segment_list *segments = code_segments(source.code);
    struct stretch stretch = {{INT_MAX, 0}, {0, 0}};
    ARRAY_EACH (segment, segments) {
        if (segment->source != source.original || segment->original.line != line)
            continue;
        if (compare_spots(segment->generated, stretch.from) < 0)
            stretch.from = segment->generated;
        stretch.until = segment + 1 < segments->items + segments->count
                            ? segment[1].generated
                            : (struct spot){segment->generated.line + 1, 0};
    }
    return stretch;
}

static json_t *location_in(const struct code *code, struct spot spot)
{
    return json_pack("{so si si}", "scriptId", json_sprintf("%d", code->script), "lineNumber",
                     spot.line, "columnNumber", spot.column);
}

stopover_list stopovers_in(struct asker asker, struct source source, int line)
{
    struct stretch stretch = stretch_of(source, line);
    stopover_list stopovers = {0};
    if (compare_spots(stretch.from, stretch.until) >= 0)
        return stopovers;
    const json_t *found =
        asker.ask(asker.context, "Debugger.getPossibleBreakpoints",
                  json_pack("{so so}", "start", location_in(source.code, stretch.from), "end",
                            location_in(source.code, stretch.until)));
    json_t *location;
    size_t index;
    json_array_foreach (json_object_get(found, "locations"), index, location) {
        struct source_spot place = source.original == OWN_TEXT
                                       ? (struct source_spot){source, inspector_spot(location)}
                                       : code_original(source.code, inspector_spot(location));
        if (place.source.original == source.original && place.spot.line == line)
            ARRAY_PUSH(&stopovers, (struct stopover){inspector_spot(location), place.spot});
    }
    return stopovers;
}

bool find_stopover(struct asker asker, struct source source, struct spot wanted,
                   struct stopover *chosen)
{
    bool found = false;
    for (int line = wanted.line; !found && line < wanted.line + FURTHEST_LINES; line++) {
        stopover_list stopovers = stopovers_in(asker, source, line);
        ARRAY_EACH (stopover, &stopovers)
            if (!found && (found = compare_spots(stopover->original, wanted) >= 0))
                *chosen = *stopover;
        free(stopovers.items);
    }
    return found;
}

char *syntax_error_of(struct asker asker, const char *code)
{
    static const char *const right_in_a_class[] = {"Private", "super", "new.target"};
    const json_t *answer = asker.ask(asker.context, "Runtime.compileScript",
                                     json_pack("{so ss sb}", "expression", json_text(code),
                                               "sourceURL", "", "persistScript", false));
    const char *text = string_member(
        json_object_get(json_object_get(answer, "exceptionDetails"), "exception"), "description");
    for (size_t i = 0; text && i < COUNT_OF(right_in_a_class); i++)
        if (strstr(text, right_in_a_class[i]))
            return NULL;
    return text ? format_text("%.*s", (int)strcspn(text, "\n"), text) : NULL;
}
