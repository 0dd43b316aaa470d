// The shape of a whole run, read from its tapes without replaying them.
//
// Events have no times. But every process reads the same steady clock, often, and one sequence
// orders all their events, so the time of any event lies between those of two readings.
#pragma once

#include "store/reader.h"

enum { OVERVIEW_SLICES = 1000 }; // of the run's time

struct timed_event {
    uint64_t event;
    double ms; // since the first reading
};

struct slice {
    float busy_ms, bytes; // the time that it did not wait, and the bytes read and written
};

// A lane shows one timeline: a thread that runs JavaScript, or a whole JVM. A main thread's lane
// also counts the bytes of the threads that have no lane.
struct lane {
    int process, thread;
    uint64_t first_event, last_event;
    size_t first_slice;
    ARRAY(struct slice) slices;
};

struct overview {
    ARRAY(struct timed_event) clock; // at least two, with rising events and times
    double duration_ms;
    ARRAY(struct lane) lanes; // by process, then thread
};

bool overview_read(struct reader *reader, struct overview *overview, struct error *error);
void overview_free(struct overview *overview);
