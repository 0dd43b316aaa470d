// Fields of events that are too large to gather in memory. The launcher has each as a file instead:
// a library as itself, and anything else as a copy without a name. In the event, a FIELD_BLOB with
// the file's number stands for it, until the event is stored.
#pragma once

#include "recorder/launcher/record.h"
#include "store/writer.h"

typedef ARRAY(struct large_field {
    int descriptor; // or -1 if this place is free
    uint64_t size;
    bool is_library;
    struct timespec modified; // of a library
    void *bytes;              // while its event is stored
}) large_field_list;

// Takes a RECORD_LIBRARY. Gives the file's number, from 1, or 0 if the agent must send the bytes.
int large_field_open_library(large_field_list *list, int pid, const struct event *note);

// Likewise for a copy, which is made beside the file at `path`. It must then be filled.
int large_field_open_copy(large_field_list *list, const char *path, uint64_t size);
bool large_field_fill(large_field_list *list, int number, struct bytes part, struct error *error);

// How much the large fields of an event hold.
uint64_t large_fields_size(const large_field_list *list, const struct event *event);

// Stores them as blobs, and writes the event's fields to `out` with the ids of those.
bool large_fields_store(large_field_list *list, const struct event *event, struct writer *writer,
                        const struct listener *listener, struct buffer *out, struct error *error);

// The content of a field, large or not. It lasts from the storing until large_fields_release().
struct bytes large_field_bytes(const large_field_list *list, struct field field);

// Closes those that have been stored.
void large_fields_release(large_field_list *list);
void large_fields_free(large_field_list *list);
