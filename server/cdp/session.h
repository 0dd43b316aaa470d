// The state of one target, which is a thread. All its clients share one present.
//
// V8's own inspector answers nearly everything, and its messages pass through untouched, since
// jansson would reject or respell some. Questions about values go to the *viewer*, at the present.
// Questions about scripts go to the *librarian*, as late in the run as the first pass has come.
#pragma once

#include "replayer/timeline/timeline.h"
#include "server/cdp/message.h"
#include "server/cdp/server.h"
#include "server/cdp/settings.h"
#include "server/web/listener.h"

#include <pthread.h>
#include <stdatomic.h>

struct client {
    uint64_t id;
    bool debugging, has_runtime, released; // has sent Debugger.enable, Runtime.enable, runIf...
};

// A move with all that is needed to show its end, which can be made ready before it is asked for.
struct outlook {
    struct move move;
    char *step; // the request that launches a forward step
    bool ready;
    struct stop stop;
    struct replica *viewer;
    char *paused_event, *async_trace;
};

enum { GUESSES = 2 };

struct forecast {
    struct outlook guesses[GUESSES]; // the likeliest first
    bool running;
    pthread_t thread;
    atomic_int done, wanted; // how many guesses
};

struct async_link {
    struct task task, parent;
    json_t *trace; // or NULL if only the runtime's frames were there
};

struct session {
    const struct cdp_options *options;
    struct listener *listener;
    int thread;
    struct timeline *timeline; // NULL until the first request
    char *trouble;             // why it could not be opened
    ARRAY(struct client) clients;
    struct settings settings;

    size_t target;
    bool told_of_trouble; // that the first pass met

    struct replica *librarian;
    text_list scripts, contexts; // the events that announce them

    struct replica *viewer;
    char *paused_event, *async_trace;
    text_list asked; // of the viewer, so that another could take its place
    bool viewer_has_console;

    int async_depth;
    ARRAY(struct async_link) async_links;

    bool backward; // the frontend's own buttons are turned round
    struct move last_move;
    char *last_step;
    struct forecast forecast;
};

// A domain is a table of these, which ends with an empty one.
struct method {
    const char *name;
    void (*handle)(struct session *session, const struct request *request);
};

extern const struct method debugger_methods[], runtime_methods[], time_travel_methods[];

void set_async_depth(struct session *session, const struct request *request); // in two of them

// replies.c
struct client *client_of(struct session *session, const struct request *request);
void send_text(struct session *session, uint64_t client, const char *text);
void send_json(struct session *session, uint64_t client, json_t *message);          // takes it
void reply(struct session *session, const struct request *request, json_t *result); // takes it
void reply_empty(struct session *session, const struct request *request);
void reply_error(struct session *session, const struct request *request, int code,
                 const char *text);
void tell_debuggers(struct session *session, const char *event);
void tell_consoles(struct session *session, const char *type, const char *text);

// library.c
bool library_catch_up(struct session *session, struct error *error); // with the first pass
void ask_librarian(struct session *session, const struct request *request);
char *librarian_answer(struct session *session, const struct request *request); // also sends it
char *script_hash(const struct session *session, const char *script_id);        // or NULL

// viewer.c
bool viewer_prepare(const struct session *session, struct outlook *outlook, struct error *error);
void ask_viewer(struct session *session, const struct request *request);
void viewer_open_console(struct session *session);
size_t frame_number(const json_t *params); // of its callFrameId, or 0

// async_traces.c: the asyncStackTrace for a process that is parked, as JSON, or NULL.
char *async_trace_at(struct session *session, const struct replica *replica);
void async_traces_free(struct session *session);

// forecast.c: while the user thinks, a thread prepares the likely next moves. Nothing else may use
// the timeline or change the settings until it is stopped.
bool outlook_prepare(struct session *session, struct outlook *outlook, struct error *error);
void outlook_free(struct outlook *outlook);
void forecast_start(struct session *session);
void forecast_stop(struct session *session);
void forecast_take(struct session *session, struct outlook *outlook); // if it guessed; and stops

// After a breakpoint was removed, V8's next step may pass over statements. A step back is to undo
// that step, even if the user ran through it.
void note_leap(struct session *session);

// moves.c
bool arrive(struct session *session, struct move move, const char *step, struct error *error);

// Tells the clients that the program runs, moves, and tells them where it pauses.
void make_move(struct session *session, struct move move, const char *step);
void move_nowhere(struct session *session);
bool replace_viewer(struct session *session); // false unless the clients can go on as they were
void announce_pause(struct session *session, const struct client *client);
void complain(struct session *session, const char *text);
void settings_will_change(struct session *session, enum purpose purpose);

// Checks the expression or the point first.
bool plan_last_change(struct session *session, const char *expression, const json_t *params,
                      struct move *move, struct error *error);
bool plan_go_to(struct session *session, const char *point, struct move *move, struct error *error);

// console.c: runs one of our commands, or else asks the viewer.
void evaluate(struct session *session, const struct request *request);
