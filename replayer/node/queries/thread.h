// What Node's queries share about threads that run JavaScript, and about V8's answers.
#pragma once

#include "base/json_text.h"
#include "replayer/node/target/target.h"
#include "replayer/queries/query_ops.h"

#include <stdlib.h>

// Names a thread of a recorded process.
struct js_thread {
    const struct query_scope *scope;
    const struct process *process;
    int number; // a Worker's, or 0
};

typedef ARRAY(struct js_thread) js_thread_list;

// The caller frees the list's items.
js_thread_list js_threads_in(const struct query_scope *scope);

// Gives a target with no present yet, to be closed through the scope's debugger.
struct target *js_thread_open(const struct js_thread *thread, struct error *error);

// Gives a copy of the process at a target's present, for the caller to free.
struct replica *js_copy_present(struct target *target, struct error *error);

// Gives the original location of a line and a column, which count from 0, in the code that ran.
struct source_spot js_original(const struct scripts *scripts, int script, int line, int column);

// Gives an answer_frame().
json_t *js_frame_json(const char *function, struct source_spot location);

// Says whether a script is the user's own, and not Node's or a library's.
bool js_url_is_users(const char *url);

// Gives the text at `*offset` in a response's data, and moves past it. It gives NULL at the end.
const char *js_next_text(struct message response, const void *data, size_t *offset);

// A series of requests to the inspector of one replay process. The first failure sticks, so that
// the caller checks only once, at the end.
struct conversation {
    struct replica *replica; // or NULL if getting one has failed
    struct observer events;
    struct error *error;

    json_t *answer;
    bool has_failed;
};

// Takes `params`, and gives the result or NULL. That lasts until the next request.
const json_t *conversation_ask(struct conversation *conversation, const char *method,
                               json_t *params);

// Frees the process too, and says whether all went well.
bool conversation_end(struct conversation *conversation);
