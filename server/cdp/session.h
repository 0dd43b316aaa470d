// The state of one target, which is a thread. All its clients share one present.
//
// V8's own inspector answers nearly everything, and its messages pass through untouched, since
// jansson would reject or respell some. Questions about values go to the *viewer*, at the present.
// Questions about scripts go to the *librarian*, at the end of the run, where all are loaded.
#pragma once

#include "replayer/timeline/timeline.h"
#include "server/cdp/message.h"
#include "server/cdp/server.h"
#include "server/cdp/settings.h"
#include "server/web/listener.h"

struct client {
    uint64_t id;
    bool debugging, has_runtime, released; // has sent Debugger.enable, Runtime.enable, runIf...
};

struct session {
    const struct cdp_options *options;
    struct listener *listener;
    int thread;
    struct timeline *timeline; // NULL until the first request
    char *trouble;             // why it could not be opened
    ARRAY(struct client) clients;
    struct settings settings;

    struct replica *librarian;
    text_list scripts, contexts; // the events that announce them

    struct replica *viewer;
    char *paused_event;
    bool viewer_has_console;

    bool backward;                // the frontend's own buttons are turned round
    const struct request *launch; // the step under way
};

// A domain is a table of these, which ends with an empty one.
struct method {
    const char *name;
    void (*handle)(struct session *session, const struct request *request);
};

extern const struct method debugger_methods[], runtime_methods[], time_travel_methods[];

// replies.c
struct client *client_of(struct session *session, const struct request *request);
void send_text(struct session *session, uint64_t client, const char *text);
void reply(struct session *session, const struct request *request, json_t *result); // takes it
void reply_empty(struct session *session, const struct request *request);
void reply_error(struct session *session, const struct request *request, int code,
                 const char *text);
void tell_debuggers(struct session *session, const char *event);
void tell_consoles(struct session *session, const char *type, const char *text);

// library.c
void library_hear(void *session, struct message report, const void *data);
bool library_open(struct session *session, struct error *error); // at the present
void ask_librarian(struct session *session, const struct request *request);
char *librarian_answer(struct session *session, const struct request *request); // also sends it
char *script_hash(const struct session *session, const char *script_id);        // or NULL

// viewer.c
bool viewer_open(struct session *session, struct error *error);
void ask_viewer(struct session *session, const struct request *request);
void viewer_open_console(struct session *session);

// moves.c: each tells the clients that the program runs, moves, and tells them where it pauses.
void move_forward(struct session *session, const struct request *step,
                  enum back_move twin); // NULL resumes
void move_back(struct session *session, enum back_move move);
void move_to(struct session *session, struct position position);
void move_nowhere(struct session *session); // to replace a viewer that has died
void announce_pause(struct session *session, const struct client *client);

// console.c: runs one of our commands, or else asks the viewer.
void evaluate(struct session *session, const struct request *request);
