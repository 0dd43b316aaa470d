// A point names a moment of a recorded run, in the same way on every machine. Points are stored in
// recordings and in links, so their text never changes its meaning.
//
// The text is the process, the thread and an event, then up to three more parts, with dots between:
//
//     1.0.260           where the user's code made event 260
//     1.0.260.7         the start or the end of an attempt at a test
//     1.0.260.12.3      a moment after the event, in the terms of the runtime's own clock
//     1.0.260.12.3.99   the same, for a runtime that needs a third part
//
// This module only reads and prints points. Whether a run has one is for its runtime to find out.
#pragma once

#include "base/error.h"
#include "store/recording.h"

enum { POINT_MOST_PARTS = 3, POINT_SIZE = 112 };

// A zeroed one is "no point", since processes count from 1.
struct point {
    int process;
    int thread;     // a Worker's, or else 0
    uint64_t event; // events are numbered across the run, so they order the points of all processes
    uint64_t parts[POINT_MOST_PARTS]; // those past `part_count` are 0
    int part_count;
};

// Fails with ERROR_INVALID.
bool point_parse(const char *text, struct point *point, struct error *error);

// The same, for a text that may be something else, such as "end". That gives no point.
struct point point_of(const char *text);

void point_format(struct point point, char text[POINT_SIZE]);
bool point_equals(struct point a, struct point b);

// Fails with ERROR_INVALID unless the point is in that process and thread.
bool point_check_owner(struct point point, int process, int thread, struct error *error);

// Fails with ERROR_INVALID, to say that the run has no such point.
bool point_fail_missing(struct point point, struct error *error);

// The start or the end of the attempt at a test that the mark belongs to.
struct point point_of_test(const struct mark *mark, bool is_end);
bool point_is_test(struct point point);

// These two take only a test's point.
uint64_t point_attempt(struct point point);
bool point_is_test_end(struct point point);
