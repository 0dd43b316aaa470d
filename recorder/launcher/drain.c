#include "recorder/launcher/drain.h"

#include "recorder/launcher/instructions.h"
#include "recorder/syscalls/threads.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

// A larger field is collected in a file on disk.
enum { LARGEST_FIELD_IN_MEMORY = 2 * RING_SIZE };

static void wake_writer(struct ring *ring)
{
    ring->drains++;
    syscall(SYS_futex, &ring->drains, FUTEX_WAKE, INT_MAX);
}

static bool take_bytes(struct drain *drain, struct error *error)
{
    struct ring *ring = drain->ring;
    uint64_t from = ring->read, until = ring->written;
    if (until - from > RING_SIZE)
        return fail(error, "process %d overwrote the memory that it is recorded through",
                    drain->process);
    if (from == until)
        return true;
    while (from < until) {
        size_t start = from % RING_SIZE;
        size_t size = until - from < RING_SIZE - start ? until - from : RING_SIZE - start;
        struct bytes copied = {.data = ring->bytes + start, .size = MIN(size, drain->left_to_copy)};
        if (copied.size && !large_field_fill(&drain->large_fields, drain->copy, copied, error))
            return false;
        drain->left_to_copy -= copied.size;
        buffer_append(&drain->unread, ring->bytes + start + copied.size, size - copied.size);
        from += size;
    }
    ring->read = until;
    wake_writer(ring);
    return true;
}

static bool store_output(const struct drain *drain, const struct event *output,
                         struct writer *writer, struct error *error)
{
    struct buffer bytes = {0};
    struct decoder fields = event_fields(output);
    for (struct field field; (field = decode_field(&fields)).type == FIELD_BYTES;)
        buffer_append(&bytes, field.data, field.size);
    bool stored = writer_add_output(writer, drain->process, output->sequence,
                                    (enum sink)output->kind, bytes.data, bytes.size, error);
    free(bytes.data);
    return stored;
}

// In the ring, an event's sequence is the difference from its thread's last one.
static bool store_event(struct drain *drain, uint64_t thread, struct event *event,
                        struct writer *writer, struct error *error)
{
    if (thread >= MOST_PROGRAM_THREADS)
        return fail(error, "process %d sent an event for no thread", drain->process);
    while (drain->sequences.count <= thread)
        ARRAY_PUSH(&drain->sequences, 0);
    event->sequence = drain->sequences.items[thread] += event->sequence;
    if (drain->listener)
        drain->listener->event(drain->listener->context, event);
    if (!drain->large_fields.count)
        return writer_add_event(writer, drain->process, (int)thread, event, error);

    struct buffer fields = {0};
    struct event with_blobs = *event;
    bool stored =
        large_fields_store(&drain->large_fields, event, writer, drain->listener, &fields, error);
    with_blobs.fields = fields.data;
    with_blobs.size = fields.size;
    stored = stored && writer_add_event(writer, drain->process, (int)thread, &with_blobs, error);
    free(fields.data);
    return stored;
}

// Warns if a library has instructions that cannot be recorded. The launcher checks this, since the
// agent has neither the time nor a decoder.
static bool check_library(const struct drain *drain, const struct event *event,
                          struct note_taker notes, struct error *error)
{
    struct decoder fields = event_fields(event);
    struct field name = decode_field(&fields), field;
    do
        field = decode_field(&fields);
    while (field.type == FIELD_INTEGER);
    struct bytes file = large_field_bytes(&drain->large_fields, field);
    const char *instruction =
        instructions_find_unrecordable(file.data, file.size, field.type == FIELD_BLOB);
    // The agent replaces the one function of libstdc++ that has them.
    static const char replaced[] = "libstdc++.so.6";
    if (!instruction || !name.size ||
        (name.size == sizeof replaced && memcmp(name.data, replaced, sizeof replaced) == 0))
        return true;

    char *text =
        format_text("it loaded %.*s, which has %s instructions, whose results are not kept",
                    (int)name.size, (const char *)name.data, instruction);
    struct buffer note = {0};
    append_field(
        &note, (struct field){.type = FIELD_BYTES, .data = (uint8_t *)text, .size = strlen(text)});
    append_field(&note, (struct field){.type = FIELD_END});
    bool stored = notes.take(notes.context, drain->process, RECORD_WARNING,
                             &(struct event){.fields = note.data, .size = note.size}, error);
    free(note.data);
    free(text);
    return stored;
}

static bool store_record(struct drain *drain, uint64_t record, struct event *event,
                         struct writer *writer, struct note_taker notes, struct error *error)
{
    if (record >= RECORD_THREAD)
        return store_event(drain, record - RECORD_THREAD, event, writer, error) &&
               (event->kind != EVENT_LIBRARY || check_library(drain, event, notes, error));
    if (record == RECORD_OUTPUT)
        return store_output(drain, event, writer, error);
    if (record != RECORD_LIBRARY)
        return notes.take(notes.context, drain->process, record, event, error);
    drain->ring->library_answer =
        1 + large_field_open_library(&drain->large_fields, drain->pid, event);
    wake_writer(drain->ring);
    return true;
}

// If the unread bytes end in the start of a large field, the rest of that field goes into a file.
// The disk needs space for both that copy and the stored blob.
static bool divert_large_field(struct drain *drain, struct writer *writer, struct error *error)
{
    struct buffer *unread = &drain->unread;
    struct decoder decoder = {.at = unread->data, .end = unread->data + unread->size};
    if (decode_varint(&decoder) < RECORD_THREAD)
        return true;
    decode_varint(&decoder); // its sequence
    decode_varint(&decoder); // its kind
    struct decoder field = decoder;
    while (decode_field(&decoder).type != FIELD_END)
        field = decoder;
    size_t start = (size_t)(field.at - unread->data);
    bool is_bytes = decode_varint(&field) == FIELD_BYTES;
    uint64_t size = decode_varint(&field);
    if (field.failed || !is_bytes || size <= LARGEST_FIELD_IN_MEMORY || size > MAX_BLOB_SIZE ||
        !writer_has_room(writer, 2 * size, drain->max_size))
        return true;
    drain->copy = large_field_open_copy(&drain->large_fields, drain->path, size);
    if (!drain->copy)
        return true;
    struct bytes part = {.data = field.at, .size = (size_t)(field.end - field.at)};
    if (!large_field_fill(&drain->large_fields, drain->copy, part, error))
        return false;
    drain->left_to_copy = size - part.size;
    unread->size = start;
    append_field(unread, (struct field){.type = FIELD_BLOB, .integer = drain->copy});
    return true;
}

bool drain_ring(struct drain *drain, struct writer *writer, struct note_taker notes,
                struct error *error)
{
    if (!take_bytes(drain, error))
        return false;
    struct buffer *unread = &drain->unread;
    struct decoder decoder = {.at = unread->data, .end = unread->data + unread->size};
    const uint8_t *rest = decoder.at;
    for (drain->stalled = false;; rest = decoder.at) {
        uint64_t record = decode_varint(&decoder);
        struct event event = {0};
        if (!decode_event(&decoder, &event))
            break;
        uint64_t size = event.size + large_fields_size(&drain->large_fields, &event);
        drain->stalled = !writer_has_room(writer, size, drain->max_size);
        if (drain->stalled)
            break;
        if (!store_record(drain, record, &event, writer, notes, error))
            return false;
        large_fields_release(&drain->large_fields);
    }
    if (rest != unread->data) {
        unread->size = (size_t)(decoder.end - rest);
        memmove(unread->data, rest, unread->size);
    }
    return drain->stalled || !unread->size || divert_large_field(drain, writer, error);
}

void drain_close(struct drain *drain)
{
    drain->ring->closed = true;
    wake_writer(drain->ring);
    munmap(drain->ring, sizeof *drain->ring);
    large_fields_free(&drain->large_fields);
    free(drain->unread.data);
    free(drain->sequences.items);
    *drain = (struct drain){0};
}
