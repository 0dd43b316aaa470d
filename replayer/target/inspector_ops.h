// For a runtime that has an inspector of its own, which speaks CDP. DevTools asks far more than
// `struct target_ops` can answer, and jansson would reject or respell some of the answers, so those
// requests pass through as text. Moves and breakpoints never do.
#pragma once

#include "replayer/target/target.h"

struct inspector_request {
    const char *text; // as it came, which the next three are parts of
    json_int_t id;
    const char *method;
    const json_t *params; // or NULL

    bool opens_console; // what it writes to the console is told as events
    bool hides_pid;     // it is told a process id that no process has

    // These may be NULL. The second gives the time to stamp on a console's entry.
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
