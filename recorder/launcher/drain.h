// The reading end of one process's ring.
#pragma once

#include "recorder/handshake.h"
#include "recorder/launcher/large_fields.h"
#include "recorder/launcher/record.h"
#include "store/writer.h"

struct drain {
    struct ring *ring;
    int process;
    struct buffer unread;      // the start of a record whose end is still to come
    ARRAY(uint64_t) sequences; // each thread's last event
    uint64_t max_size;         // of the file, or 0
    const struct listener *listener;
    bool stalled; // the next record would take the file past max_size

    int pid;
    const char *path; // of the file
    large_field_list large_fields;
    int copy;              // the large field to which the ring's next bytes belong
    uint64_t left_to_copy; // how many bytes of that field are still to come
};

// Takes the records that are neither events nor output.
struct note_taker {
    bool (*take)(void *context, int process, enum record record, const struct event *note,
                 struct error *error);
    void *context;
};

// Moves all that the ring holds into the file, unless the drain stalls, and wakes a writer that
// waits for space.
bool drain_ring(struct drain *drain, struct writer *writer, struct note_taker notes,
                struct error *error);

// Tells the agent to stop recording, if it still runs.
void drain_close(struct drain *drain);
