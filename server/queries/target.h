// A thread that runs JavaScript, as the questions see it.
#pragma once

#include "base/json_text.h"
#include "replayer/node/asking.h"
#include "replayer/node/scripts.h"
#include "replayer/node/search/cursor.h"
#include "server/queries/questions.h"

#include <stdlib.h>
#include <string.h>

struct strand {
    const struct question *question;
    const struct process *process;
    int thread;
    struct scripts scripts;
    struct cursor *cursor; // once it is open
    uint64_t last_event;   // of a Worker that has ended; or 0
};

typedef ARRAY(struct strand) strand_list;

// Each is to be closed, opened or not.
struct strand strand_of(const struct question *question, int process, int thread);
strand_list strands_asked_about(const struct question *question);
void strand_close(struct strand *strand);

// `brief` may be NULL.
bool strand_open(struct strand *strand, briefing *brief, void *context, struct error *error);

// Takes in what the first pass has reported, or a report of another replay.
void strand_catch_up(struct strand *strand);
void strand_hear(struct strand *strand, struct message response, const void *data);

// "start", "end" or a point. The stop's process is the caller's to free.
bool strand_go_to(struct strand *strand, const char *at, struct cursor_stop *stop,
                  struct error *error);

struct source_spot strand_source(const struct strand *strand, int script, struct spot spot);
json_t *frame_json(const char *function, struct source_spot place);
bool is_users_url(const char *url);

// A text in a report's data, which is followed by a NUL. `*at` moves past it. NULL at the end.
const char *next_text(struct message response, const void *data, size_t *at);

// An array of the values of `rows`, which it takes, with the largest `member` first.
json_t *ranked_by(json_t *rows, const char *member);

// Requests to one process's debugger. After a failure they all give NULL.
struct conversation {
    struct replica *replica;
    struct observer events;
    json_t *answer;
    bool failed;
    struct error *error;
};

const json_t *converse(void *conversation, const char *method, json_t *params); // as an asker
bool conversation_end(struct conversation *conversation); // frees the process too

__attribute__((format(printf, 2, 3))) void notify(const struct question *question,
                                                  const char *format, ...);

// stack.c
struct stack_frame {
    struct introduction where;
    json_t *json; // with `locals`
};

typedef ARRAY(struct stack_frame) stack_frame_list;

bool read_stack(struct strand *strand, struct replica *replica, stack_frame_list *frames,
                struct error *error);
void stack_frames_free(stack_frame_list *frames);

// [{description, frames}]: where the task was scheduled, where that one was, and so on.
json_t *describe_scheduling(struct strand *strand, struct task task, size_t most);

// waits.c: [{what, scheduled}], for the end of the run.
json_t *describe_waits(struct strand *strand, struct error *error);

// profile.c: with places as V8 gives them.
json_t *take_profile(struct cursor *cursor, struct position from, struct position until,
                     struct error *error);
