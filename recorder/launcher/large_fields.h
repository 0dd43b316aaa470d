// Handles fields of events that are too large to hold in memory. The launcher keeps each as a file:
// a library as itself, and anything else as an unnamed copy. Until the event is stored, a
// FIELD_BLOB with the file's number stands for the field.
#pragma once

#include "recorder/launcher/record.h"
#include "store/writer.h"

typedef ARRAY(struct large_field {
    int descriptor; // or -1 if this slot is free
    uint64_t size;
    bool is_library;
    struct timespec modified; // of a library
    void *bytes;              // while its event is stored
}) large_field_list;

// Takes a RECORD_LIBRARY. Gives the file's number, from 1, or 0 if the agent must send the bytes.
int large_field_open_library(large_field_list *list, int pid, const struct event *note);

// Does the same for a copy, which is created beside the file at `path`. The caller then fills it.
int large_field_open_copy(large_field_list *list, const char *path, uint64_t size);
bool large_field_fill(large_field_list *list, int number, struct bytes part, struct error *error);

// Gives the total size of an event's large fields.
uint64_t large_fields_size(const large_field_list *list, const struct event *event);

// Stores the event's large fields as blobs, and writes its fields to `out` with the ids of those
// blobs.
bool large_fields_store(large_field_list *list, const struct event *event, struct writer *writer,
                        const struct listener *listener, struct buffer *out, struct error *error);

// Gives the content of a field, large or not. It is valid from large_fields_store() until
// large_fields_release().
struct bytes large_field_bytes(const large_field_list *list, struct field field);

// Closes the files that have been stored.
void large_fields_release(large_field_list *list);
void large_fields_free(large_field_list *list);
