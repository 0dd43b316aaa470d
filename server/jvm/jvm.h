// A JVM as a session's scene. It has no inspector, so these parts answer in V8's place, and the
// timeline page, DevTools and editors work as they do for Node.
//
// A script is a source file. A frame's id is "THREAD.DEPTH".
#pragma once

#include "replayer/jvm/search/watchpoints.h"
#include "server/cdp/session.h"

// Begins the URL of a file that the recording does not have. Its path from the root of the sources
// follows.
#define JAVA_SCHEME "java:"

struct jvm_source {
    char *path;     // from the root of the sources
    char *recorded; // its path on the shelf, or NULL
    char *url;
    ARRAY(int32_t) lines; // that have code, as far as the first pass has come
};

struct jvm_scene {
    struct history *history;
    bool is_passed; // the first pass is over

    ARRAY(struct jvm_source) sources; // a script's id is its place, from 1
    json_t *by_path;                  // indexes into that
    const struct recorded_sources *recorded;
    bool has_sources; // some class's is on the shelf

    struct jvm_point present, destination;
    struct jvm_query top; // the innermost frame that is shown
    bool runs_own_code;   // it has a source, and its thread is the one that runs
    uint32_t era;         // of the viewer
    struct jvm_point logs_counted;

    // For the next move only.
    int stepping_thread; // or 0 for the present's
    ARRAY(struct jvm_subject *) watched;
    struct jvm_subject sought;
    point_list counted; // hits at which it ends

    size_t changed; // which of the watched the last move ended at, from 1; or 0
};

// scene.c
bool jvm_open(struct session *session, struct scene *scene, struct error *error);
void jvm_close(struct jvm_scene *jvm);
void jvm_catch_up(struct session *session); // with the first pass

// What V8 would answer, to be freed; or NULL.
char *jvm_answer(struct session *session, const struct request *request, struct error *error);

// sources.c
struct jvm_source *jvm_source_at(struct session *session, const char *path); // it may add one
struct jvm_source *jvm_source_of(const struct jvm_scene *jvm, const json_t *location); // or NULL
void jvm_hear_source(struct session *session, struct message report, const void *data);
json_t *jvm_location(const struct jvm_scene *jvm, const struct jvm_source *source, int line);
bool jvm_has_source(const struct jvm_scene *jvm, const char *path);
json_t *jvm_script_source(struct session *session, const struct request *request,
                          struct error *error);

// breakpoints.c
json_t *jvm_possible_breakpoints(struct session *session, const struct request *request,
                                 struct error *error);
json_t *jvm_set_breakpoint(struct session *session, const struct request *request,
                           struct error *error);
void jvm_announce_breakpoints(struct session *session, const struct jvm_source *source);

// Those of the settings that pause, or else those that print. `texts` gets what they point into.
probe_list jvm_probes(const struct session *session, bool printing, text_list *texts);
json_t *jvm_breakpoints_at(const struct session *session, const char *path, int line); // their ids

// Adds each hit in the whole run of a breakpoint with those parameters.
bool jvm_count_hits(struct session *session, const json_t *params, const char *condition,
                    point_list *hits, struct error *error);

// Takes a logpoint's condition apart. Any other gives no expressions. Both are to be freed.
void jvm_split_condition(const char *text, char **condition, char **expressions);

// logpoints.c
bool jvm_find_logs(struct session *session, struct error *error);

// moves.c
bool jvm_find_destination(struct jvm_scene *jvm, struct jvm_point point, struct error *error);
bool jvm_arrive(struct session *session, struct cursor_move move, const char *step,
                struct error *error);

// pauses.c: makes that the present. `found` says why, if a search has led there.
bool jvm_pause_at(struct session *session, struct jvm_point point,
                  const struct candidate_stop *found, struct error *error);

// values.c
struct jvm_query jvm_frame_of(const struct jvm_scene *jvm, const json_t *params); // or the top
json_t *jvm_evaluate(struct session *session, const struct request *request, struct error *error);
json_t *jvm_check_syntax(struct session *session, const struct request *request,
                         struct error *error);
json_t *jvm_properties(struct session *session, const struct request *request, struct error *error);
json_t *jvm_thrown(struct session *session); // or NULL
