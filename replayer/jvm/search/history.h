// A history is one user's way into the timeline of a JVM, with all the JVM's threads. It gives
// processes that are parked at any point. Each is for one thread of reprise at a time.
#pragma once

#include "replayer/jvm/protocol.h"
#include "replayer/process/replica.h"
#include "replayer/timeline/timeline.h"

struct history;

// Opens a timeline of its own, which has no first pass. That runs the JVM up to the program's first
// Java code.
struct history *history_open(struct reader *reader, const struct process *process,
                             struct error *error);

// The same on a timeline that others may share. The history takes a reference of its own. Its
// waits are cut short while `interrupt`, which may be -1, is readable.
struct history *history_open_on(struct timeline *timeline, int interrupt);

void history_close(struct history *history);

uint64_t history_start(const struct history *history); // an event

// Gives a copy that is parked there, for the caller to free. An event past the last is the end.
struct replica *history_visit(struct history *history, struct jvm_point point, struct error *error);

// Gives the event of the last checkpoint before this event, or 0.
uint64_t history_checkpoint_before(const struct history *history, uint64_t event);

// Says whether `error` is the divergence that any replay of the run has, and then gives the last
// event that replays.
bool history_ends_early(struct history *history, const struct error *error, uint64_t *last_event);

// This is the event that this user's work has roughly come to. Any thread may ask.
uint64_t history_progress(const struct history *history);
void history_note_progress(struct history *history, uint64_t event);

// Sends a request, and says whether the copy parked or was done.
bool jvm_request(struct replica *replica, struct message request, const void *data,
                 struct observer observer, struct error *error);

// The same for one that takes a query. `expression` may be NULL.
bool jvm_ask(struct replica *replica, struct message request, struct jvm_query query,
             const char *expression, struct observer observer, struct error *error);

// Runs a copy that is at the point's event on to the point itself.
bool jvm_reach(struct replica *replica, struct jvm_point point, struct error *error);

static inline bool is_at_end(const struct replica *replica)
{
    return replica_status(replica).is_at_end;
}

// The two parts of a JVM's point are the key and the ordinal. It names no thread.
struct point point_from_jvm(int process, struct jvm_point point);

// A point with three parts names a *call under way* after its event, which may have begun long
// before. The parts are the key of its bytecode, the depth of its frame, and its thread's tid.
static inline bool is_call_under_way(struct point point)
{
    return point.part_count == 3;
}

// The reverse, which checks nothing. A test's point gives its event, which is in the runner, and so
// does that of a call under way.
struct jvm_point point_to_jvm(struct point point);

// Fails with ERROR_INVALID if the point is in another process, or past the end of the JVM. It
// replays up to that event. Whether the key was seen there is found out by history_visit().
bool history_check_point(struct history *history, struct point point, struct error *error);

// Gives one of a response's texts, which begin after `skipped` bytes. Past the last, it gives "".
const char *jvm_response_text(struct message response, const void *data, size_t skipped,
                              int number);
