#include "recorder/drain.h"

#include "recorder/boundary/threads.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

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
        buffer_append(&drain->unread, ring->bytes + start, size);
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

// The event's sequence is still the difference from its thread's last.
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
    return writer_add_event(writer, drain->process, (int)thread, event, error);
}

bool drain_ring(struct drain *drain, struct writer *writer, struct note_taker notes,
                struct error *error)
{
    if (!take_bytes(drain, error))
        return false;
    struct buffer *unread = &drain->unread;
    struct decoder decoder = {unread->data, unread->data + unread->size};
    const uint8_t *rest = decoder.at;
    for (drain->stalled = false;; rest = decoder.at) {
        uint64_t record = decode_varint(&decoder);
        struct event event = {0};
        if (!decode_event(&decoder, &event) ||
            (drain->stalled = !writer_has_room(writer, event.size, drain->max_size)))
            break;
        bool stored = record >= RECORD_THREAD
                          ? store_event(drain, record - RECORD_THREAD, &event, writer, error)
                      : record == RECORD_OUTPUT
                          ? store_output(drain, &event, writer, error)
                          : notes.take(notes.context, drain->process, record, &event, error);
        if (!stored)
            return false;
    }
    if (rest != unread->data) {
        unread->size = (size_t)(decoder.end - rest);
        memmove(unread->data, rest, unread->size);
    }
    return true;
}

void drain_close(struct drain *drain)
{
    drain->ring->closed = true;
    wake_writer(drain->ring);
    munmap(drain->ring, sizeof *drain->ring);
    free(drain->unread.data);
    free(drain->sequences.items);
    *drain = (struct drain){0};
}
