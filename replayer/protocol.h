// What reprise and a replay process say to each other. The process is untrusted, so reprise checks
// every report; the process trusts its orders.
#pragma once

#include "recorder/node/symbols.h"
#include "replayer/position.h"

#include <linux/filter.h>

// The only descriptors that a replay process has. The modules are closed once they are loaded.
enum { CHANNEL_FD, IMAGE_FD, LOG_FD, FIRST_MODULE_FD };

enum { MAX_MODULES = 512, MAX_FILE_NAME = 256, MAX_FILTER = 512 };

// The exit code of a process that never got as far as the program.
enum { STUB_FAILED = 125 };

// The stub maps the first two modules itself, and serves the loader's opens from the rest.
enum { EXECUTABLE_MODULE, LOADER_MODULE };

enum { NOT_DEBUGGED = -1 }; // in place of a thread: the replay runs to its end

struct extent {
    uint64_t offset, size;
};

// The start of the image, a sealed file in memory that holds all that a replay reads.
struct image_header {
    struct sock_filter filter[MAX_FILTER];
    uint16_t filter_length;
    uint16_t module_count;
    char module_names[MAX_MODULES][MAX_FILE_NAME];

    struct node_map node;
    int thread; // the one that is debugged, which counts blocks and waits for orders
    uint64_t events;
    struct extent streams; // an array of extents, by thread
    struct extent blobs;   // likewise, by id
};

// The header of an order or a report, which `size` bytes follow.
struct message {
    uint32_t type, size;
    uint64_t a, b;
};

enum { MAX_MESSAGE_SIZE = 1 << 30 };

// A process is *parked* when it waits for orders with the engine in a state that can be inspected.
enum order {
    ORDER_FORK,         // with a socket, on which the copy reports READY
    ORDER_RUN_NEAR,     // parks in block `a` or a little later, at full speed
    ORDER_RUN_EXACT,    // parks at the start of block `a`, in the interpreter
    ORDER_RUN_TO_EVENT, // reports STOPPED after event `a`
    ORDER_SEEK,         // from the start of a block, parks at its position `a`

    // From the start of a block, reports each position up to depth `b`, and STOPPED at block `a`.
    // With a list of functions, only theirs are seen, and all else runs at full speed.
    ORDER_WALK,

    // Reports a position wherever the debugger would pause, and STOPPED at block `a`. `b` is an
    // `enum scan`.
    ORDER_SCAN,

    ORDER_PAUSE,     // at a position, pauses the debugger, which describes the pause if `a` is set
    ORDER_FUNCTIONS, // reports those on the stack
    ORDER_INSPECT,   // a message for the runtime's debugger; DONE follows its answers
};

enum scan {
    SCAN_ALL,
    SCAN_FIRST,   // stops at the first pause
    SCAN_STEP,    // likewise, with a step in progress
    SCAN_PROGRAM, // stops at the first position that is not in the runtime's own scripts
};

enum report {
    REPORT_READY,
    REPORT_PARKED,  // with a `struct place`
    REPORT_STOPPED, // the same, but the process is good for nothing more
    REPORT_ENDED,   // the same, at the end of the tape
    REPORT_DONE,
    REPORT_DIVERGED, // with a text; REPORT_STACK may follow
    REPORT_STACK,
    REPORT_REFUSED, // with a text that says why an order cannot be obeyed
    REPORT_OUTPUT,  // `a` is the event, and `b` the sink
    REPORT_POSITION,
    REPORT_PROGRESS, // it has come to block `a`
    REPORT_FUNCTIONS,
    REPORT_INSPECTOR,
};
