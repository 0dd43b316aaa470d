// Each thread's stream of events in the image, and whose turn it is.
#pragma once

#include "store/event.h"

struct stream {
    struct decoder rest;
    struct event next;   // its sequence is NO_EVENT once the stream has run out
    uint64_t stretch_ms; // how long the thread computed before `next`, if that was long
    int64_t time;        // of the steady clock at `next`, or 0
    struct fiber *fiber;
};

#define NO_EVENT UINT64_MAX

bool streams_open(void);
struct stream *stream_of(int thread);

// Gives the stream whose event is next, or NULL if the threads that have started have none.
struct stream *stream_in_turn(void);

void stream_advance(struct stream *stream); // for a copy, to look ahead
struct event stream_take(struct stream *stream);
uint64_t streams_taken(void); // events
bool streams_finished(void);
