// The launcher's half of the greeting in handshake.h: it learns what a new process is, and gives it
// a ring.
#pragma once

#include "recorder/handshake.h"
#include "recorder/launcher/elf_file.h"
#include "recorder/launcher/libraries.h"
#include "recorder/launcher/record.h"
#include "store/writer.h"

struct handshake {
    struct process process;
    ARRAY(struct elf_file) files; // one for each module
    struct ring *ring;
};

// What is the same for every process of a recording.
struct handshake_server {
    int tree_file;
    struct agent_settings settings;
    char *known_build_id, *known_runtime; // of the Node that `welcome` describes
    bool (*probe)(const char *node);
    char *failed_build_id; // of the last Node to fail that
    library_list libraries;
};

bool handshake_server_open(struct handshake_server *server, const struct record_options *options,
                           struct error *error);
void handshake_server_close(struct handshake_server *server);

// On success the process is running, and writing to its ring. On failure it runs unrecorded.
bool handshake_accept(struct handshake_server *server, int connection, int pid,
                      struct handshake *handshake, struct error *error);

// Stores the process with its libraries, and to `pack` it, with its executable. That takes a while,
// so it comes after the welcome.
bool handshake_store(struct handshake_server *server, struct handshake *handshake, bool pack,
                     struct writer *writer, struct error *error);

// Frees all but the ring.
void handshake_free(struct handshake *handshake);
