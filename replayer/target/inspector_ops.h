// For a runtime that has an inspector of its own, which speaks CDP. DevTools asks far more than
// `struct target_ops` can answer, and jansson would reject or respell some of the answers, so those
// requests pass through as text. Moves and breakpoints never do.
#pragma once

#include "base/json_read.h"
#include "replayer/target/target.h"

#include <stdlib.h>

// These read and write CDP's `Location`. A missing script is 0.

static inline struct spot inspector_spot(const json_t *location)
{
    return (struct spot){.line = int_member(location, "lineNumber"),
                         .column = int_member(location, "columnNumber")};
}

static inline struct location inspector_location(const json_t *location)
{
    const char *script = string_member(location, "scriptId");
    return (struct location){.script = script ? (int)strtol(script, NULL, 10) : 0,
                             .spot = inspector_spot(location)};
}

static inline json_t *inspector_location_json(struct location location)
{
    return json_pack("{so si si}", "scriptId", json_sprintf("%d", location.script), "lineNumber",
                     location.spot.line, "columnNumber", location.spot.column);
}

struct inspector_request {
    const char *text; // as it came, which the next three are parts of
    json_int_t id;
    const char *method;
    const json_t *params; // or NULL

    bool opens_console; // what it writes to the console is told as events
    bool hides_pid;     // it is told a process id that no process has
    bool maps_names;    // its client turns renamed variables into their compiled names, and back

    // Both of these are NULL, or neither. The second gives the time to stamp on a console's entry.
    void (*on_event)(void *context, const char *event);
    double (*console_time)(void *context);
    void *context;
};

// Texts that are not const are to be freed.
struct inspector_ops {
    char *(*paused_event)(struct target *target);

    // The events that announce the contexts of the scripts so far. The list only grows.
    const text_list *(*contexts)(struct target *target, struct error *error);

    // Each gives the inspector's answer, which may be a refusal. The first is about scripts, as far
    // as the first pass has come. The second is about the present, or an object in the console.
    char *(*ask_scripts)(struct target *target, const struct inspector_request *request,
                         struct error *error);
    char *(*ask_present)(struct target *target, const struct inspector_request *request,
                         struct error *error);

    // An array of remote objects.
    json_t *(*entry_arguments)(const struct console_entry *entry);
};
