// An image is all that a replay of one process starts from: its tape, its libraries and the agent,
// unpacked into files in memory. All the copies of a replay process share those files.
#pragma once

#include "replayer/process/protocol.h"
#include "replayer/process/supervisor.h"
#include "replayer/runtime.h"

#define REPLAY_AGENT_PATH "/reprise-replay-agent.so"

struct sought;

typedef ARRAY(int) descriptor_list;

struct image {
    const struct process *process;
    const struct runtime_ops *runtime;
    struct supervisor *supervisor; // of the recording
    int tape;
    descriptor_list modules;
    uint64_t unpacked;         // the bytes of the tape and the libraries
    uint64_t interrupt_margin; // a process that runs at full speed may park this many ticks late
    int64_t patience_ms;       // one process is waited for this long in all
};

// A replay whose writes may differ from the tape's needs this besides the tape.
struct amendment {
    bool lists_logs; // it is TO_LIST_LOGS and may have dyes, or else TO_AMEND and may have echoes
    const struct dyed_byte *dyed_bytes;
    const struct dyed_text *dyed_texts;
    size_t dyed_byte_count, dyed_text_count;
    const struct own_echo *echoes;
    size_t echo_count;
    const struct sought *sought; // or NULL
    uint64_t stop;               // the replay ends after this event or a later one, unless it is 0
};

// The caller closes the image even if these fail.
bool image_open(struct image *image, struct reader *reader, const struct process *process,
                int debugged_thread, enum image_purpose purpose, struct error *error);
bool image_open_to_amend(struct image *image, struct reader *reader, const struct process *process,
                         struct amendment amendment, struct error *error);

// The processes that were started from the image live on.
void image_close(struct image *image);

// Counts `size` more bytes as unpacked, and fails if the image has then passed its allowance.
bool image_count_unpacked(struct image *image, uint64_t size, struct error *error);
