// The handshake between the launcher and a recording agent, and the memory that they share.
//
// The agent connects to an abstract socket that is named after its own path. It sends a request as
// event fields: its executable, directory, runtime and loader, and then its arguments, environment
// and libraries, each list closed by FIELD_END. The launcher answers with a `struct agent_settings`
// and two descriptors, for the ring and the tree, or it hangs up and the process runs unrecorded.
// After that they use only the shared memory, so a process that is killed loses nothing.
//
// A request with only one text says why a program that is about to start cannot be recorded.
#pragma once


#include "recorder/thread_ending.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

// Large enough to ride out a commit, small enough that touching its pages costs a short run little.
enum { RING_SIZE = 4 << 20 };

enum { DEBUGGER_LOG_SIZE = 4 << 20 };

enum { AGENT_PATH_SIZE = 64 };

// Each runtime checks that its map of symbols fits in this.
enum { AGENT_SYMBOLS_SIZE = 30 << 10 };

// Sent to the launcher when a ring is filling up. Its default action is to do nothing.
enum { DOORBELL_SIGNAL = SIGURG };

// A record in the ring is one of these as a varint, and then an event.
enum record {
    RECORD_OUTPUT,  // what an event wrote: its absolute sequence, the sink as its kind, and bytes
    RECORD_WARNING, // a text
    RECORD_CHILD,   // a pid and its wait status
    RECORD_WORKER,  // a URL and the thread that runs it
    RECORD_SCRIPT,  // its name, and the URL of its source map, which may be empty
    RECORD_DETACHED_MAP, // the same, for a script that does not name its map
    RECORD_CLASS,        // the URL that it came from, and its source's path from the root
    RECORD_MARK,         // a `struct sent_mark`
    RECORD_LIBRARY,      // a descriptor and its inode; the agent waits for `library_answer`
    RECORD_THREAD,       // plus the thread whose event it is
};

struct sender {
    bool known;
    int pid;
    char name[16];
};

// A pipe with one writer, the holder of the baton, and one reader. The counts never wrap.
struct ring {
    _Alignas(64) _Atomic uint64_t written;
    _Alignas(64) _Atomic uint64_t read;
    _Atomic uint32_t drains;    // a futex for a writer that waits for room
    _Atomic bool closed;        // the launcher reads no more
    _Atomic bool abandoned;     // the agent writes no more
    _Atomic bool is_replaced;   // it has called execve, and that has not failed
    _Atomic int exit_status;    // plus one, once it has exited
    _Atomic int library_answer; // 1 to send the bytes; or else 1 plus what a FIELD_BLOB is to say
    char reason[256];           // why it was abandoned
    struct sender senders[SIGTERM + 1]; // the first of each signal that had a handler
    struct ending_notes endings;
    _Alignas(4096) uint8_t bytes[RING_SIZE];

    // Threads that serve a live debugger outside the tape never have the baton, so they write their
    // log to this circular buffer. The launcher reads it when the tape ends.
    _Atomic uint64_t debugger_log_written; char debugger_log[DEBUGGER_LOG_SIZE];
};

// Shared by all processes of a recording.
struct tree {
    _Atomic uint64_t last_sequence;
    _Atomic uint32_t output; // a futex for the order of writes to the sinks
};

struct file_identity {
    uint64_t device, inode;
    bool shared; // such as /dev/null: opening it anew does not make it a sink
};

struct agent_settings {
    int launcher;
    struct file_identity stdout_file, stderr_file;
    bool counted, chaotic;
    uint64_t chaos_seed;
    int process;
    _Alignas(8) uint8_t symbols[AGENT_SYMBOLS_SIZE]; // in the runtime's own format
};

static inline socklen_t handshake_address(const char *agent_path, struct sockaddr_un *address)
{
    static const char prefix[] = "\0reprise:";
    size_t start = sizeof prefix - 1;
    size_t length = strnlen(agent_path, AGENT_PATH_SIZE);
    address->sun_family = AF_UNIX;
    memcpy(address->sun_path, prefix, start);
    memcpy(address->sun_path + start, agent_path, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + start + length);
}
