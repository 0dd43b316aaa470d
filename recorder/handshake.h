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

// The ring must hold what a program writes during one commit of the file. A larger one would slow a
// short run, which pays to touch its pages.
enum { RING_SIZE = 4 << 20 };

enum { DEBUGGER_LOG_SIZE = 4 << 20 };

enum { AGENT_PATH_SIZE = 64 };

// Each runtime checks that its map of symbols fits in this.
enum { AGENT_SYMBOLS_SIZE = 32 << 10 };

// An agent sends this to the launcher when its ring is filling up. The signal's default action is
// to do nothing.
enum { DOORBELL_SIGNAL = SIGURG };

// A record in the ring is one of these as a varint, and then an event.
enum record {
    RECORD_OUTPUT,       // what an event wrote: its sequence, the sink as its kind, and the bytes
    RECORD_WARNING,      // a text
    RECORD_CHILD,        // a pid and its wait status
    RECORD_WORKER,       // a URL and the thread that runs it
    RECORD_SCRIPT,       // its name, and the URL of its source map, which may be empty
    RECORD_DETACHED_MAP, // the same, for a script that does not name its map
    RECORD_CLASS,        // the URL that it came from, and its source's path from the root
    RECORD_MARK,         // a `struct sent_mark`
    RECORD_LIBRARY,      // a descriptor and its inode; the agent waits for `library_answer`
    RECORD_THREAD,       // an event; the thread's id is added to this number
};

// The process that sent a signal.
struct sender {
    bool known;
    int pid;
    char name[16];
};

// The ring is a pipe in shared memory. Its one writer is the thread that holds the baton, and its
// one reader is the launcher. The two counts never wrap.
struct ring {
    _Alignas(64) _Atomic uint64_t written;
    _Alignas(64) _Atomic uint64_t read;
    _Atomic uint32_t drains;    // a futex on which a writer waits for space
    _Atomic bool closed;        // the launcher reads no more
    _Atomic bool abandoned;     // the agent writes no more
    _Atomic bool is_replaced;   // the process has called execve, and that has not failed
    _Atomic int exit_status;    // the exit status plus one; or 0 until the process exits
    _Atomic int library_answer; // 1 if the agent must send the bytes; or else 1 plus a FIELD_BLOB
    char reason[256];           // why it was abandoned
    struct sender senders[SIGTERM + 1]; // who first sent each signal that had a handler
    struct ending_notes endings;
    _Alignas(4096) uint8_t bytes[RING_SIZE];

    // Threads that serve a live debugger outside the tape never have the baton, so they write their
    // log to this circular buffer. The launcher reads it when the tape ends.
    _Atomic uint64_t debugger_log_written;
    char debugger_log[DEBUGGER_LOG_SIZE];
};

// All the processes of a recording share this.
struct tree {
    _Atomic uint64_t last_sequence;
    _Atomic uint32_t output; // a futex that orders writes to the command's outputs
};

struct file_identity {
    uint64_t device, inode;
    bool shared; // as for /dev/null: a new descriptor for this file is not the command's output
};

// The launcher's answer to an agent.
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
