// Everything that a replay of one process starts from, unpacked into files in memory. All its forks
// share them.
#pragma once

#include "replayer/process/modules.h"

#define REPLAY_AGENT_PATH "/reprise-replay-agent.so"

struct image {
    const struct process *process;
    int tape;
    descriptor_list modules;
    uint64_t interrupt_margin; // how many blocks late a process may park
    int64_t patience_ms;       // how long one process may be waited for, in all
};

// What a replay TO_AMEND needs besides the tape.
struct amendment {
    const struct own_echo *echoes;
    size_t echo_count;
    uint64_t stop;
};

// Whether it succeeds or not, image_close() frees the image.
bool image_open(struct image *image, struct reader *reader, const struct process *process,
                int debugged_thread, enum image_purpose purpose, struct error *error);
bool image_open_to_amend(struct image *image, struct reader *reader, const struct process *process,
                         struct amendment amendment, struct error *error);
void image_close(struct image *image);
