// A runtime that exists only in memory, for testing a timeline. It stands in for replay processes,
// their memory, and the passing of time. Link with -Wl,--wrap=clock_gettime.
//
// The run writes the number of every `output_every`th tick as output, and a 0 while it starts up.
// On the fine clock a millisecond has 1,000 ticks, and every FAKE_TICKS_PER_EVENT make an event. On
// the coarse one a tick is an event and takes from 1 to 9 ms, and a process cannot park at some.
#pragma once

#include "replayer/timeline/timeline.h"

enum { FAKE_TICKS_PER_EVENT = 500, FAKE_COARSE_START = 5, FAKE_PROCESS_BYTES = 1 << 20 };

struct fake_run {
    bool has_fine_clock;
    uint64_t last_tick; // or 0 if the run ends before the program starts
    uint64_t output_every;

    // Each of these is a tick, or 0 for none.
    uint64_t held_at;     // the first pass waits before it, until fake_release()
    uint64_t killed_at;   // the first pass is killed there, `kills` times
    uint64_t diverges_at; // every process does
    int kills;
    int kills_at_start_up;
};

// Call it when no process is left of the run before.
void fake_begin(struct fake_run run);
void fake_release(void);

// The first tick from `tick` on at which a process can park.
uint64_t fake_next_stop(uint64_t tick);

// Whether the process is at the start of its tick, and has been prepared.
bool fake_is_ready(const struct replica *replica);

// Kills each process with this chance.
void fake_kill(unsigned percent, unsigned *seed);

size_t fake_process_count(void);
size_t fake_start_count(void);

// Waits until `is_met` says so, which it asks whenever a process comes or goes. It gives up after
// half a minute.
bool fake_await(bool (*is_met)(void *context), void *context);

// How long the calling thread has waited for processes to run.
double fake_elapsed_ms(void);
