// The readings of the clocks that are on a tape. It needs no replay.
#pragma once

#include "store/reader.h"

enum reading_kind {
    READING_FINE,   // of the steady clock
    READING_COARSE, // likewise
    READING_STAMP,  // likewise, by the recorder
    READING_WALL,   // of the wall clock, by native code
    READING_DATE,   // likewise, by the language
};

struct reading {
    uint64_t event;
    enum reading_kind kind;
    int64_t time; // in nanoseconds, or for a date in milliseconds
};

typedef ARRAY(struct reading) reading_list;

// Appends the readings of all of a process's threads, in the order of the run.
bool readings_add(struct reader *reader, const struct process *process, bool with_dates,
                  reading_list *readings, struct error *error);

// Puts the readings from that index on in the order of the run.
void readings_sort(reading_list *readings, size_t first);
