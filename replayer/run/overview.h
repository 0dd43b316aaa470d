// The shape of a whole run, read from its tapes without replaying them.
//
// Events have no times. But every process reads the same steady clock, often, and one sequence
// orders all their events, so the time of any lies between those of two readings.
#pragma once

#include "store/reader.h"

enum { OVERVIEW_SLICES = 1000 }; // of the run's time

struct tick {
    uint64_t event;
    double ms; // from the first
};

struct slice {
    float busy_ms, bytes; // not waiting; read and written
};

// A thread that runs JavaScript, or a whole JVM. A main thread's also has the bytes of its pool.
struct lane {
    int process, thread;
    uint64_t first_event, last_event;
    size_t first_slice;
    ARRAY(struct slice) slices;
};

struct overview {
    ARRAY(struct tick) clock; // rises in both, and has at least two
    double duration_ms;
    ARRAY(struct lane) lanes; // by process, then thread
};

bool overview_read(struct reader *reader, struct overview *overview, struct error *error);
void overview_free(struct overview *overview);
