// Runs a command and records the Node processes under it. Whatever goes wrong with the recording
// once the command has started, the command runs on as it would have.
#pragma once

#include "store/error.h"
#include "store/recording.h"

struct record_options {
    char **command; // ends with NULL
    const char *path;
    bool overwrite;
    bool counted; // count blocks, so that stack overflows and timeouts replay exactly

    // Told at once of anything that the recording will lack.
    void (*warn)(const char *text);

    // Says whether a Node of an unknown version works. Without it, any is tried.
    bool (*probe)(const char *node);
};

// False if reprise itself failed. `*status` is the command's, or STATUS_UNKNOWN if it never ran.
bool record_command(const struct record_options *options, int *status, struct error *error);

// Whether this kernel can trap a process's system calls for it.
bool kernel_can_record(struct error *error);
