// Collects what a replay of a JVM says about where errors began, and finds the user's code there.
#pragma once

#include "replayer/failures/failure_ops.h"
#include "replayer/jvm/search/history.h"
#include "replayer/jvm/sources.h"

// This is what one search for failures has open in one JVM.
struct jvm_replay {
    int process;
    struct history *history;
    struct recorded_sources recorded;
};

// The caller closes the replay even if this fails.
bool jvm_replay_open(struct jvm_replay *replay, struct process_search search, struct error *error);
void jvm_replay_close(struct jvm_replay *replay);

// Sends the request to a new copy at the start of the run.
bool jvm_replay_run(struct jvm_replay *replay, struct message request, struct observer observer,
                    struct error *error);

// Both give a text to be freed. A file is the recording's own path for that source, if it has one.
char *jvm_replay_point(const struct jvm_replay *replay, struct jvm_point point);
char *jvm_replay_file(const struct jvm_replay *replay, const char *source);

// Finds where that frame last came to its key, between an event and a point. The event of what it
// finds is 0 if it never did. A caller without a depth stands for any frame of `thread`, and with
// thread 0, of any thread.
struct call_search {
    struct jvm_caller caller;
    int thread;
    uint64_t earliest;
    struct jvm_point latest;
};

bool jvm_replay_find_call(struct jvm_replay *replay, struct call_search wanted,
                          struct jvm_hit *found, struct error *error);

struct origin {
    enum origin_kind kind;
    struct jvm_origin reported;
    char *message;
    struct jvm_caller caller; // the user's innermost frame
    char *source;             // of that, or NULL if there is none
};

typedef ARRAY(struct origin) origin_list;

// Takes a JVM_RESPONSE_ORIGIN or a JVM_RESPONSE_CALLER, and ignores other responses. The user's
// frames are those whose source is in the recording or is `test_source`. If the recording has no
// sources and that is "", any frame outside the JDK is.
void origins_collect(origin_list *origins, const struct recorded_sources *recorded,
                     const char *test_source, struct message response, const void *data);
void origins_free(origin_list *origins);

struct related_error origin_as_cause(const struct jvm_replay *replay, const struct origin *origin);
