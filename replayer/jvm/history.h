// The past of one JVM, with all its threads: checkpoints at events, and copies at any point.
#pragma once

#include "replayer/jvm/protocol.h"
#include "replayer/replica.h"

struct history;

enum { JVM_POINT_SIZE = 96 };

// It runs the JVM up to its first Java code of the program's.
struct history *history_open(struct reader *reader, const struct process *process,
                             struct error *error);
void history_close(struct history *history);

uint64_t history_start(const struct history *history); // an event

// A copy that is parked there, for the caller to free. An event past the last is the end.
struct replica *history_visit(struct history *history, struct jvm_point point, struct error *error);

// The latest checkpoint's event before this one, or 0.
uint64_t history_checkpoint_before(const struct history *history, uint64_t event);

// Sends an order, and says whether the copy parked or was done.
bool jvm_order(struct replica *replica, struct message order, const void *data,
               struct observer observer, struct error *error);

static inline bool is_at_end(const struct replica *replica)
{
    return replica_place(replica).block;
}

// Takes "start", "end" and points.
struct jvm_point history_point(const struct history *history, const char *text);
void write_jvm_point(char text[JVM_POINT_SIZE], int process, int thread, struct jvm_point point);

// The texts of a report, after `skipped` bytes. Past the last, each is "".
const char *report_text(struct message report, const void *data, size_t skipped, int number);
