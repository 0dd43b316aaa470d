// The state of one target, which shows one thread at a time. All its clients share one present.
//
// V8's own inspector answers nearly everything, and its messages pass through untouched, since
// jansson would reject or respell some. Questions about values go to the *viewer*, at the present.
// Questions about scripts go to the *librarian*, as late in the run as the first pass has come.
// For a JVM, server/jvm/ answers in place of both.
#pragma once

#include "replayer/jvm/search/history.h"
#include "replayer/node/scripts.h"
#include "server/cdp/journal.h"
#include "server/cdp/settings.h"
#include "server/http/listener.h"
#include "server/server.h"

#include <pthread.h>
#include <stdatomic.h>

struct client {
    uint64_t id;

    // An editor's adapter is a client inside the server, which knows the scripts already.
    void (*hear)(void *adapter, const char *message);
    void *adapter;

    bool debugging, has_runtime, released; // has sent Debugger.enable, Runtime.enable, runIf...
    bool follows;                          // and TimeTravel.enable
    struct shown shown;
};

// A move with all that is needed to show its end, which can be made ready before it is asked for.
struct outlook {
    struct cursor_move move;
    char *step; // the request that launches a forward step
    bool ready;
    struct cursor_stop stop;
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

// A thread of Node, or a whole JVM.
struct scene {
    struct cursor *cursor;
    const struct process *process;
    int thread;
    struct jvm_scene *jvm; // in place of a timeline
};

static inline bool is_open(struct scene scene)
{
    return scene.cursor || scene.jvm;
}

struct session {
    const struct server_options *options;
    const struct recorded_sources *recorded;
    struct listener *listener;
    size_t target;
    int interrupt;
    const struct history *history; // of the JVM that the server was started for, or NULL

    ARRAY(struct client) clients;
    struct settings settings;
    unsigned editor_breakpoints_ever;
    const text_list *counters; // while hits are counted, the only logpoints

    struct scene scene;   // is not open until the first client comes
    unsigned scenes;      // how many it has left
    char *trouble;        // why it could not be opened
    bool told_of_trouble; // that the first pass met

    struct replica *librarian;
    struct scripts scripts;
    text_list contexts; // the events that announce them
    struct journal journal;
    double console_ms; // the last time that was given to an entry

    struct replica *viewer;
    char *paused_event, *async_trace;
    text_list asked; // of the viewer, so that another could take its place
    bool viewer_has_console;

    struct position profile_start; // in block 0 unless one is under way
    unsigned profile_scene;

    int async_depth;
    ARRAY(struct async_link) async_links;

    bool backward; // the frontend's own buttons are turned round
    bool has_moved;
    struct cursor_move last_move;
    char *last_step;
    struct forecast forecast;
};

// A domain is a table of these, which ends with an empty one.
struct method {
    const char *name;
    void (*handle)(struct session *session, const struct request *request);
};

extern const struct method debugger_methods[], runtime_methods[], time_travel_methods[],
    profiler_methods[], heap_profiler_methods[];

// session.c
bool session_open(struct session *session, const char *at, struct error *error);
void session_close(struct session *session);
void session_admit(struct session *session, struct client client); // opens it if need be
void session_dismiss(struct session *session, uint64_t client);
void session_handle(struct session *session, uint64_t client, const char *message);
void session_take_news(struct session *session);
void session_rest(struct session *session); // when no message waits
void session_nudge(void *session);          // from any thread, to have it take news
void session_point(const struct session *session, char point[POINT_SIZE]); // of the present
void scene_close(struct scene scene);
bool scene_open(struct session *session, struct scene *scene, struct error *error);
void scene_change(struct session *session, struct scene scene); // to one that has a present

// breakpoints.c: these and more are in the Debugger domain.
void set_pausing(struct session *session, const struct request *request);
void set_hiding(struct session *session, const struct request *request);
void set_breakpoint(struct session *session, const struct request *request);
void remove_breakpoint(struct session *session, const struct request *request);
void go_back_to_location(struct session *session, const struct request *request);
void settings_will_change(struct session *session, enum purpose purpose);

// replies.c
struct client *client_of(struct session *session, uint64_t id);
void send_text(struct session *session, uint64_t client, const char *text);
void send_json(struct session *session, uint64_t client, json_t *message);          // takes it
void reply(struct session *session, const struct request *request, json_t *result); // takes it
void reply_empty(struct session *session, const struct request *request);
void reply_error(struct session *session, const struct request *request, int code,
                 const char *text);
double console_time(struct session *session);

// `params` are those of Runtime.consoleAPICalled, which are taken.
void tell_console(struct session *session, uint64_t client, json_t *params);
json_t *console_line(const char *type, const char *text);
void tell_consoles(struct session *session, const char *type, const char *text);
void complain(struct session *session, const char *text);

// library.c
bool library_catch_up(struct session *session, struct error *error); // with the first pass
void announce_scripts(struct session *session, const struct client *client, size_t first);
void ask_librarian(struct session *session, const struct request *request);
void give_script_source(struct session *session, const struct request *request);

// NULL if it refuses, and then the client has been told.
char *librarian_answer(struct session *session, const struct request *request);
void librarian_forget(struct session *session, const char *breakpoint);

// viewer.c
bool viewer_prepare(const struct session *session, struct outlook *outlook, struct error *error);
void ask_viewer(struct session *session, const struct request *request);
void viewer_open_console(struct session *session);
size_t frame_number(const json_t *params); // of its callFrameId, or 0

// Where the present's innermost frame is.
struct sight {
    char script[16];
    struct code *code; // or NULL
    struct spot spot;
};
struct sight viewer_sight(const struct session *session);

// journal.c
void journal_hear(struct journal *journal, struct message report, const void *data);
void journal_show(struct session *session); // brings each console up to date
void journal_forget(struct journal *journal);

// logpoints.c
void logpoints_catch_up(struct session *session); // with the present

// Every hit of those logpoints in the whole run, in order, as sightings.
enum { MOST_HITS = 1000000 };
typedef ARRAY(struct position) hit_list;
bool count_hits(struct session *session, const text_list *requests, hit_list *hits,
                struct error *error);

// witnesses.c
char *name_said_objects(const struct entry *entry); // its text, with ids that lead to a witness
bool ask_witness(struct session *session, const struct request *request); // false if it is for none
void witnesses_free(struct journal *journal);

// async_traces.c
void set_async_depth(struct session *session, const struct request *request); // in two domains

// The asyncStackTrace for a process that is parked, as JSON, or NULL.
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

// followers.c: the events of the TimeTravel domain.
void announce_arrival(struct session *session, const struct client *client);
void set_backward(struct session *session, bool backward);

// Work that may be long. Clients can interrupt it, and followers hear how far it has come.
struct labour {
    struct session *session;
    struct scene scene;
    int done; // an eventfd, or -1 if nobody follows
    pthread_t thread;
};
void labour_begin(struct labour *labour, struct session *session, struct scene scene);
bool labour_end(struct labour *labour); // says whether it was interrupted

// moves.c
bool arrive(struct session *session, struct cursor_move move, const char *step,
            struct error *error);
void announce_pause(struct session *session, const struct client *client);

// Clients see the program resume, and pause once, however many advances lie between. An advance
// is false if it failed or was interrupted.
void move_begin(struct session *session);
bool move_advance(struct session *session, struct cursor_move move, const char *step);
void move_end(struct session *session);
void make_move(struct session *session, struct cursor_move move, const char *step); // all three
void move_nowhere(struct session *session);
bool replace_viewer(struct session *session); // false unless the clients can go on as they were

// source_steps.c: advances, and goes on for as long as the user's own source shows no new place.
// A forward step goes on with the request `onward`.
bool step_in_source(struct session *session, struct cursor_move move, const char *step,
                    const char *onward);

// plans.c: moves that are checked before they are answered.
struct plan {
    struct cursor_move move;
    struct scene elsewhere; // is open if the move leaves this thread
};
bool plan_last_change(struct session *session, const char *expression, const json_t *params,
                      struct plan *plan, struct error *error);
bool plan_go_to(struct session *session, const char *point, struct plan *plan, struct error *error);
bool plan_go_to_event(struct session *session, const json_t *params, struct plan *plan,
                      struct error *error);
void follow_plan(struct session *session, const struct plan *plan);

// commands.c: runs one of our commands, or else asks the viewer.
void evaluate(struct session *session, const struct request *request);
const char *command_name(size_t index); // or NULL past the last
