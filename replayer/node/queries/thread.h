// One thread that runs JavaScript, as the queries replay it: its scripts, and a cursor on a
// timeline of its own.
#pragma once

#include "base/json_text.h"
#include "replayer/node/scripts.h"
#include "replayer/node/search/cursor.h"
#include "replayer/queries/query_ops.h"

#include <stdlib.h>

struct js_thread {
    const struct query_scope *scope;
    const struct process *process;
    int number; // a Worker's, or 0
    struct scripts scripts;
    uint64_t last_event; // of a Worker that has ended, or else 0

    // These are NULL until it is opened.
    struct timeline *timeline;
    struct cursor *cursor;
};

typedef ARRAY(struct js_thread) js_thread_list;

// These cost nothing. Each thread is to be closed, whether it was opened or not.
struct js_thread js_thread_of(const struct query_scope *scope, int process, int number);
js_thread_list js_threads_in(const struct query_scope *scope);
void js_thread_close(struct js_thread *thread);

// Starts the first pass. `brief` may be NULL.
bool js_thread_open(struct js_thread *thread, cursor_setup *brief, void *context,
                    struct error *error);

// The first takes in what the first pass has reported. The second takes a response of another
// replay.
void js_thread_catch_up(struct js_thread *thread);
void js_thread_take_response(struct js_thread *thread, struct message response, const void *data);

// `at` is "start", "end" or a point. The caller frees the stop's process.
bool js_thread_go_to(struct js_thread *thread, const char *at, struct cursor_stop *stop,
                     struct error *error);

// Tells the user if the first pass has ended before the tape did.
void js_thread_note_early_end(const struct js_thread *thread);

// Gives the original location of a line and a column, which count from 0, in the code that ran.
struct source_spot js_thread_original(const struct js_thread *thread, int script, int line,
                                      int column);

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
const json_t *conversation_ask(void *conversation, const char *method, json_t *params);

// Frees the process too, and says whether all went well.
bool conversation_end(struct conversation *conversation);
