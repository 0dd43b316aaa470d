// Copies a recording, with changes. What is no longer referred to is left behind.
#pragma once

#include "store/writer.h"

#define WHOLE_TAPE UINT64_MAX

// Each function may be NULL.
struct edits {
    void *context;

    // Gives the sequence number from which a process's events are left out, or WHOLE_TAPE. It is
    // called just before they are copied.
    uint64_t (*tape_end)(void *context, const struct process *process);

    // Changes an event's integer field. `index` counts only those.
    void (*integer)(void *context, const struct event *event, int index, int64_t *value);

    // Changes, in place, any bytes or text but those of the modules.
    void (*bytes)(void *context, uint8_t *data, size_t size);

    // If has_patch() picks an event, patch() may change its first bytes once more.
    bool (*has_patch)(void *context, uint64_t sequence);
    void (*patch)(void *context, uint64_t sequence, const uint8_t *original, uint8_t *data,
                  size_t size);

    // Gives a blob in `writer` for a module, or leaves `*blob` at 0 to keep the module as it is.
    bool (*embed)(void *context, const struct process *process, const struct module *module,
                  struct writer *writer, int64_t *blob, struct error *error);

    const char *without_fact; // facts with this name are left out
    bool without_output, without_marks;
    bool is_nameless; // see output_file_open_nameless() and writer_share_file()
};

// Gives a writer that holds all but the failures, and that has not been flushed.
struct writer *copy_recording(struct reader *reader, const char *path, bool overwrite,
                              const struct edits *edits, struct error *error);
