// Finds where a move in a JVM ends, by scanning its history.
#pragma once

#include "replayer/jvm/search/history.h"

typedef ARRAY(uint64_t) key_list;

void jvm_append_keys(key_list *keys, const key_list *more);

typedef ARRAY(struct jvm_point) point_list;

void jvm_sort_points(point_list *points); // by key, and then in time
bool jvm_has_point(const point_list *sorted, struct jvm_point point);

enum step_depth { STEP_INTO, STEP_OVER, STEP_OUT, NO_STEP }; // as in JDWP

// The origin of a step: where its frame is, and the keys at which its thread may go on.
struct step_origin {
    struct jvm_hit here; // its depth is 0 if there is no such frame
    key_list keys;
};

// Thread 0 is the one that is running, and frame 0 the innermost. The copy cannot run afterwards.
bool jvm_find_step_origin(struct replica *copy, int thread, int frame, struct step_origin *origin,
                          struct error *error);

// The same, without the keys.
bool jvm_find_frame(struct replica *copy, int thread, int frame, struct jvm_hit *here,
                    struct error *error);

// Adds the keys of a JVM_RESPONSE_KEYS, and ignores any other response.
void jvm_add_keys(key_list *keys, struct message response, const void *data);

// A probe watches a line of a source file. Its condition and its expressions may be NULL.
struct probe {
    const char *file;
    int line;
    const char *condition, *expressions;
    bool wants_json;
    uint32_t breakpoint;        // or 0
    struct observer on_failure; // of the condition
};

typedef ARRAY(struct probe) probe_list;

// Runs from an event to a point, and hands `observer` what the probes print.
bool jvm_run_with_probes(struct history *history, const probe_list *probes, uint64_t from,
                         struct jvm_point until, struct observer observer, struct error *error);

// Gives the event at which the next range begins, for a search that has come back to `until`; or 0
// at the start. Watching is far slower than running, so ranges grow from one event. `*span` holds
// their length, and starts at 0.
uint64_t jvm_range_before(const struct history *history, uint64_t until, uint64_t *span);

// A hit at which a move may end.
struct candidate_stop {
    struct jvm_hit hit;
    char *class, *source;
    bool is_step; // the step would end here
};

void jvm_candidate_free(struct candidate_stop *candidate);

struct jvm_search {
    struct jvm_point from;
    bool backwards;
    key_list keys;        // to watch besides the step's
    key_list classifiers; // classes, for the `struct supertypes` of each hit
    probe_list probes;
    enum step_depth step;
    struct step_origin origin; // where the step began
    uint64_t earliest;         // a search backwards may give up at this event
    uint64_t latest;           // a search forwards ends with this event, unless it is 0

    // This says whether the move ends there. A search backwards takes the last one that does.
    bool (*stops)(void *context, const struct candidate_stop *candidate);
    void *context;
};

// If the move runs off an end, the event of `*found` is 0. The caller frees it in any case.
bool jvm_search_history(struct history *history, const struct jvm_search *search,
                        struct candidate_stop *found, struct error *error);

// The same for a search that is no step, and wants only the hit.
bool jvm_search_keys(struct history *history, struct jvm_search search, struct jvm_hit *found,
                     struct error *error);

bool jvm_is_jdk_class(const char *class);
