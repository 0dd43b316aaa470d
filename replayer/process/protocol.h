// What reprise and a replay process say to each other. reprise sends *requests*, which the process
// trusts. The process sends *responses*, which responses.c checks.
#pragma once

#include "recorder/thread_ending.h"

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

// A replay process has only these descriptors. The modules are closed once they are loaded.
enum { CHANNEL_FD, IMAGE_FD, LOG_FD, SHARED_FD, FIRST_MODULE_FD };

// LOG_FD and SHARED_FD are files in memory that cannot grow. A process maps SHARED_FD to share
// memory with its private copies. It may not map anonymous shared memory, because that could escape
// the limits.
enum { LOG_SIZE = 16 << 20, SHARED_SIZE = (4 << 20) + (64 << 10) };

enum { MAX_MODULES = 512, MAX_FILE_NAME = 256, MAX_FILTER = 512 };

// A process exits with this code if it never got as far as the program.
enum { STUB_FAILED = 125 };

// The stub maps the first two modules itself, and serves the loader's opens from the rest.
enum { EXECUTABLE_MODULE, LOADER_MODULE };

#define END_OF_TIME UINT64_MAX // in place of a tick or an event: later than any

enum { NOT_DEBUGGED = -1 }; // in place of a thread: the replay runs to its end

enum image_purpose {
    TO_REPLAY,
    TO_FIND_FAILURES,
    TO_AMEND,          // writes may differ from the tape's; each event is reported when it is over
    TO_LIST_LOGS,      // reports the log calls of every thread; what comes in may be dyed
    TO_LIST_EXCHANGES, // reports what passes through sockets, and the calls that make requests
};

struct extent {
    uint64_t offset, size;
};

// An echo is a range at the start of a read that holds bytes which the same process had written. If
// another process read them, `read` is END_OF_TIME.
struct own_echo {
    uint64_t read, write; // the events
    uint64_t offset, size;
};

// To *dye* a text is to change a few of its characters as it enters a process, to see where it
// comes out. This is one such byte of a read.
struct dyed_byte {
    uint64_t read; // the event
    uint32_t offset, byte;
};

enum { DYED_TEXT_SIZE = 104 };

// In the messages that this thread sends to other threads, `from` becomes `to`.
struct dyed_text {
    int32_t thread;
    uint32_t size;
    uint8_t from[DYED_TEXT_SIZE], to[DYED_TEXT_SIZE];
};

// A *log call* is a call of a console's method, or a write to a standard stream, that no other log
// call has made. RESPONSE_LOG_CALL has this.
struct log_call_head {
    uint64_t event, parts[3]; // of the point at which it begins
    int32_t thread;
    uint8_t is_of_console;
    uint8_t is_users; // the user's own code is on the stack
};

// RESPONSE_SEND has this (replayer/queries/sends.h). Without parts, its point is at the event.
struct send_head {
    uint64_t event, parts[3];
    int32_t thread, part_count;
    int32_t rank, medium;
};

// A process has decrypted TLS with this key.
struct tls_key {
    uint8_t key[32], iv[12];
    uint8_t key_size, iv_size;
};

// The flags of a RESPONSE_UNPACKED hold its codec and these bits.
enum {
    UNPACKED_CODEC = 0xff,
    UNPACKED_BEGINS = 0x100,    // these bytes begin a new stream
    UNPACKED_ENDS = 0x200,      // the stream ends after them
    UNPACKED_ALL_INPUT = 0x400, // the decoder has used all that it was offered
};

enum { OWN_EVENT_KINDS = 64, IMAGE_OWN_WORDS = 4096 };

// This starts the file at IMAGE_FD, which is sealed, and holds the tape that a replay reads.
struct image_header {
    struct sock_filter filter[MAX_FILTER];
    uint16_t filter_length;
    uint16_t module_count;
    char module_names[MAX_MODULES][MAX_FILE_NAME];

    int rules;        // that the tape was made under
    int thread;       // the debugged one, which counts ticks and waits for requests
    bool follows_all; // every thread's events count as the debugged thread's
    bool has_event_kind[OWN_EVENT_KINDS]; // whether the tape has any event of that kind
    enum image_purpose purpose;
    bool runs_on;                // the replay goes past the last event, to where it ended
    struct thread_ending ending; // of the debugged thread
    struct thread_ending fatal;  // of the thread that ended the process
    uint64_t events;             // their number, without EVENT_STRETCH
    struct extent streams;       // an array of extents, by thread
    struct extent blobs;         // likewise, by id
    struct extent echoes; // for TO_AMEND: each `struct own_echo`, in the order of their reads
    struct extent dyed_bytes, dyed_texts; // for TO_LIST_LOGS; the first in the order of their reads
    struct extent sought; // for TO_LIST_LOGS; with a `struct sought`, it lists sends instead
    uint64_t stop; // for either: the replay ends after this event or a later one, unless it is 0

    uint64_t own[IMAGE_OWN_WORDS]; // the runtime's own part, which shared code does not read
};

// The header of a request or a response, which `size` bytes of data follow. The type says which
// member of the union is in use, if any.
struct message {
    uint32_t type, size;
    union {
        // The fields of requests. `until` is a tick, and 0 `milliseconds` mean no limit.
        struct {
            uint64_t until, milliseconds;
        } run;
        struct {
            uint64_t until, describes_console;
        } run_near;
        struct {
            uint64_t until, watches_positions;
        } run_exact;
        struct {
            uint64_t until, deepest;
        } walk;
        struct {
            uint64_t until, mode;
        } scan;
        struct {
            uint64_t until, clock;
        } track;
        struct {
            uint64_t key, ordinal;
        } hit;
        struct {
            uint64_t series, number;
        } task;
        struct {
            uint64_t generation;
            uint32_t command, detail;
        } inspect;
        uint64_t index, frame, deepest, key, follows, describes_pause;

        // The fields of responses, some of which requests use too.
        struct {
            uint64_t event, sink;
        } output;
        struct {
            uint64_t thread, stream;
        } log_text;
        struct {
            uint64_t thread, event;
        } log_output;
        struct {
            uint64_t event, old_hash;
        } rehashed;
        struct {
            uint64_t decoder, flags;
        } unpacked;
        struct {
            uint64_t event, tick;
        } progress;
        struct {
            uint64_t tick, index;
        } change;
        struct {
            uint64_t script;
            int32_t line, column;
        } caller;
        struct {
            uint64_t index, sink;
        } console;
        struct {
            uint64_t thread, has_ended;
        } holder;
        struct {
            uint64_t count, bytes;
        } instances;
        struct {
            uint64_t values, entries_before;
        } printed;
        struct {
            uint64_t object, length;
        } value;
        struct {
            uint64_t thread, nanoseconds;
        } returned;
        struct {
            uint64_t number, is_uncaught;
        } fate;
        struct {
            uint64_t breakpoint;
            uint32_t stops, line;
        } condition;
        struct {
            uint64_t breakpoint;
            uint32_t wants_json, line;
        } probe;
        uint64_t event, thread, line, line_count, kind, nanoseconds, error_code;
    };
};

_Static_assert(sizeof(struct message) == 24, "a message's fields take 16 bytes");

enum { MAX_MESSAGE_SIZE = 1 << 30 };

// A runtime numbers its own requests and responses from here.
enum { FIRST_OWN_MESSAGE = 32 };

enum request_type {
    REQUEST_FORK, // with a socket, on which the copy sends READY, and the copy's SHARED_FD
};

// A status says where a replay process is. A *tick* is a unit of its runtime's coarse clock.
struct replica_status {
    uint64_t tick;
    uint64_t event,
        event_tick;           // the last event of the debugged thread, and the tick that it was in
    uint64_t console_entries; // how many the console has had
    uint64_t is_at_end;       // of the run
    uint64_t own[8];          // the runtime's own part, which shared code does not read
};

// A clock sample ties *work*, the processor time that the replay has used, to the recorded steady
// clock. Two samples with the same work have a wait between them.
struct clock_sample {
    int64_t work, recorded;
    uint64_t ends_idling; // none of the program's code was on the stack in that wait
};

enum response_type {
    RESPONSE_READY,
    RESPONSE_PARKED,  // with a `struct replica_status`
    RESPONSE_STOPPED, // the same, but the process takes no more requests
    RESPONSE_ENDED,   // the same, at the end of the tape
    RESPONSE_DONE,
    RESPONSE_DIVERGED, // in `progress.tick`, with a text; RESPONSE_STACK may follow
    RESPONSE_STACK,
    RESPONSE_REFUSED,      // with a text that says why a request cannot be carried out
    RESPONSE_OUTPUT,       // `output`, with the bytes
    RESPONSE_REHASHED,     // `rehashed`, with the hash of what that event wrote this time
    RESPONSE_ECHOED,       // with the changed bytes that `event` wrote, and that have an echo
    RESPONSE_HTTP_REQUEST, // with the start of a message of HTTP that it sends
    RESPONSE_UNPACKED,     // `unpacked`, with the input that the decoder has just used
    RESPONSE_TLS_KEY,
    RESPONSE_NETWORK,  // with a `struct network_report`, and what follows that
    RESPONSE_PROGRESS, // it has come to `progress.tick`
    RESPONSE_EVENT,    // it has made `progress.event`, in `progress.tick` if that is counted
    RESPONSE_CLOCK_SAMPLE,
    RESPONSE_SEND,
    RESPONSE_MARK,             // with a `struct sent_mark`
    RESPONSE_CONDITION_FAILED, // `condition`, with why; once in each process
    RESPONSE_FLOW,             // `kind`, an `enum flow_table`; with that table's next bytes

    // The last two are about the latest log call of a thread. A text replaces an earlier one, and
    // its stream is an `enum sink`, or 0 if that is not known.
    RESPONSE_LOG_CALL,
    RESPONSE_LOG_TEXT,   // `log_text`, with the text
    RESPONSE_LOG_OUTPUT, // `log_output`; the call has itself written to the command's output
};
