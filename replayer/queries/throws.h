// A *throw* is an exception that has left one of the user's frames, or was caught in one. It counts
// once, however often it is thrown on, and stands where the user's code first met it.
#pragma once

#include "base/memory.h"
#include "replayer/timeline/point.h"

enum { MOST_THROWS = 100000 }; // in one thread; later ones are left out

struct throw
{
    struct point point;
    uint64_t attempt; // at a test, that the running task is known to work for; or 0
    char *url, *message;
    int line;
    bool is_uncaught; // it has reached the runtime, or was left in a promise that nobody handled
};

typedef ARRAY(struct throw) throw_list;

struct throw_options {
    throw_list *throws; // each thread's are added in order; the caller frees their texts
    bool *is_cut;

    // It takes a search to put a point in the user's own frame, so that is done only for those that
    // this accepts.
    bool (*is_wanted)(void *context, const struct throw *throw);
    void *context;
};
