// The launcher's half of recorder/handshake.h. It learns what a new process is, and gives it a
// ring.
#pragma once

#include "recorder/handshake.h"
#include "recorder/launcher/elf_file.h"
#include "recorder/launcher/record.h"
#include "recorder/launcher/shared_objects.h"
#include "recorder/runtime.h"
#include "store/writer.h"

// What the launcher has learnt from one process.
struct handshake {
    struct process process;
    const struct recorder_runtime *runtime;
    ARRAY(struct elf_file) files; // one for each module
    struct ring *ring;
    bool in_build;      // a build tool started it
    bool is_build_tool; // and so it is not recorded
};

// The result of resolving one engine. A failure is kept too, since a trial takes seconds.
struct known_engine {
    char *key;     // its build ID and path
    char *version; // for `process->runtime`; or NULL, and `failure` says why
    struct error failure;
    struct agent_settings settings;
};

// What all the processes of a recording share.
struct handshake_server {
    const struct record_options *options;
    int tree_file;
    struct file_identity stdout_file, stderr_file;
    ARRAY(struct known_engine *) engines;
    shared_object_list libraries;
};

bool handshake_server_open(struct handshake_server *server, const struct record_options *options,
                           struct error *error);
void handshake_server_close(struct handshake_server *server);

// The caller sets the process's id and pid, and `in_build`, first. On success the process is
// running, and writing to its ring. Otherwise it runs unrecorded, and unless it is a build tool the
// error says why.
bool handshake_accept(struct handshake_server *server, int connection, struct handshake *handshake,
                      struct error *error);

// Stores the process with its modules. That takes a while, so it comes after the answer.
bool handshake_store(struct handshake_server *server, struct handshake *handshake,
                     struct writer *writer, struct error *error);

// Frees all but the ring.
void handshake_free(struct handshake *handshake);
