// The tape in a replay: results come from it, requests are checked against it, and any difference
// is a divergence.
#include "recorder/syscalls/marks.h"
#include "recorder/syscalls/threads.h"
#include "replayer/agent/amending.h"
#include "replayer/agent/dyeing.h"
#include "replayer/agent/fibers.h"
#include "replayer/agent/network.h"
#include "replayer/agent/sends.h"
#include "replayer/agent/streams.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { DIVERGENCE_SIZE = 2048, STACK_TEXT_SIZE = 8192, OUTPUT_PIECE = 1 << 20 };

const bool replaying = true;

// The event that is under way. Fibers switch only between events.
static struct event event;
static struct decoder fields;

static THREAD_LOCAL uint64_t last_sequence;

THREAD_LOCAL void (*before_event)(enum event_kind kind);
void (*before_divergence)(void);
const char *(*guess_divergence_cause)(void);

static void report_divergence(const char *format, va_list arguments)
{
    static char text[STACK_TEXT_SIZE];
    outside_enter();
    fibers_freeze(true);
    vsnprintf(text, DIVERGENCE_SIZE, format, arguments);
    const char *cause = guess_divergence_cause ? guess_divergence_cause() : NULL;
    if (cause)
        snprintf(text + strlen(text), DIVERGENCE_SIZE, "\n%s", cause);
    respond_with(
        (struct message){.type = RESPONSE_DIVERGED, .progress.tick = current_status().tick}, text,
        strlen(text));
    responses_flush();

    // Walking the stack may crash here, which is why the divergence was sent first.
    static bool tried;
    if (!tried) {
        tried = true;
        kernel_call(SYS_close, LOG_FD);
        respond(RESPONSE_STACK, text, describe_stack(text, sizeof text));
    }
}

void diverge(const char *format, ...)
{
    if (before_divergence)
        before_divergence();
    va_list arguments;
    va_start(arguments, format);
    report_divergence(format, arguments);
    va_end(arguments);
    respond_and_exit(RESPONSE_STOPPED);
}

#define DIVERGE_AT_EVENT(format, ...)                                                              \
    diverge("at event %" PRIu64 " (%s) on thread %d: " format, event.sequence,                     \
            event_kind_name(event.kind), self.id, ##__VA_ARGS__)

void tape_abandon(const char *format, ...)
{
    char why[DIVERGENCE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    DIVERGE_AT_EVENT("%s", why);
}

void tape_begin(enum event_kind kind)
{
    if (before_event)
        before_event(kind);
    while (kind != EVENT_ADDON_CLOCK && tape_next_is(EVENT_ADDON_CLOCK)) {
        tape_begin(EVENT_ADDON_CLOCK);
        fields = (struct decoder){0};
        tape_end();
    }
    fiber_await_turn();
    event = stream_take(stream_of(self.id));
    fields = event_fields(&event);
    self.last_event = kind;
    last_sequence = event.sequence;
    if (event.kind != kind)
        diverge("at event %" PRIu64 " on thread %d: expected %s, but the program came to %s",
                event.sequence, self.id, event_kind_name(event.kind), event_kind_name(kind));
}

static void check_all_read(void)
{
    if (decode_field(&fields).type != FIELD_END)
        DIVERGE_AT_EVENT("the tape has more for this event than the program took");
}

// Whatever ended the recorded process came some time after its last event, and might never come
// again, so the replay ends at once, unless it is to show that ending.
void tape_end(void)
{
    check_all_read();
    if (self.id == image->thread || image->follows_all)
        note_event(event.sequence);
    if (is_amending())
        respond_with((struct message){.type = RESPONSE_EVENT, .progress.event = event.sequence},
                     NULL, 0);
    if (image->stop && event.sequence >= image->stop)
        respond_and_exit(RESPONSE_ENDED);
    if (streams_finished() && !(image->runs_on && (self.id == image->thread || image->follows_all)))
        respond_and_exit(RESPONSE_ENDED);
    if (tape_is_over())
        note_last_event();
    network_note_event(event.sequence);
    note_event_over(event.sequence);
}

void tape_end_with_output(enum sink sink, const struct iovec *pieces, size_t size)
{
    check_all_read();
    if (image->thread != NOT_DEBUGGED || image->purpose == TO_LIST_LOGS)
        note_output(sink, pieces, size);
    for (size_t done = 0; size && image->thread == NOT_DEBUGGED;) {
        size_t part = pieces->iov_len - done < size ? pieces->iov_len - done : size;
        part = part < OUTPUT_PIECE ? part : OUTPUT_PIECE;
        respond_with((struct message){.type = RESPONSE_OUTPUT,
                                      .output = {.event = event.sequence, .sink = sink}},
                     (const char *)pieces->iov_base + done, part);
        size -= part;
        done += part;
        if (done == pieces->iov_len) {
            pieces++;
            done = 0;
        }
    }
    if (image->thread == NOT_DEBUGGED)
        responses_flush();
    fields = (struct decoder){0};
    tape_end();
}

void tape_end_with_exit(int status)
{
    tape_end();
    if (streams_finished())
        respond_and_exit(RESPONSE_ENDED);
    DIVERGE_AT_EVENT("the program exited with %d, but the tape goes on", status);
}

long tape_end_with_exec(const char *path, char *const *argv, char *const *environment)
{
    (void)path, (void)argv, (void)environment;
    tape_end();
    return 0;
}

void tape_shorten_timeout(void)
{
}

void tape_yield_to_compute(void)
{
    tape_yield();
}

void tape_share_memory(void)
{
}

bool tape_slice_is_over(void)
{
    return false;
}

void tape_offer_turn(void)
{
}

bool tape_has_rules(int rules)
{
    return image->rules >= rules;
}

void tape_send_mark(struct sent_mark *mark, size_t size)
{
    mark->event = last_sequence;
    respond(RESPONSE_MARK, mark, size);
}

void tape_warn(const char *text)
{
    (void)text;
}

void tape_warn_soon(enum late_warning warning)
{
    (void)warning;
}

void tape_child_ended(int pid, int wait_status)
{
    (void)pid, (void)wait_status;
}

void tape_note_signal(int number, int sender)
{
    (void)number, (void)sender;
}

void tape_next_thread_is_worker(const char *url)
{
    (void)url;
}

void tape_thread_created(int id)
{
    (void)id;
}

uint64_t tape_last_event(void)
{
    return last_sequence;
}

bool tape_is_over(void)
{
    return stream_of(self.id)->next.sequence == NO_EVENT;
}

bool tape_next_is(enum event_kind kind)
{
    const struct event *next = &stream_of(self.id)->next;
    return next->sequence != NO_EVENT && next->kind == kind;
}

const char *tape_next_text(enum event_kind kind)
{
    if (!tape_next_is(kind))
        return NULL;
    struct decoder next = event_fields(&stream_of(self.id)->next);
    struct field field = decode_field(&next);
    return field.size && !field.data[field.size - 1] ? (const char *)field.data : NULL;
}

static int64_t integer_field(const struct event *of, int index)
{
    struct decoder decoder = event_fields(of);
    struct field field = decode_field(&decoder);
    while (index--)
        field = decode_field(&decoder);
    return field.type == FIELD_INTEGER ? field.integer : 0;
}

int64_t tape_next_integer(int field)
{
    const struct event *next = &stream_of(self.id)->next;
    return next->sequence == NO_EVENT ? 0 : integer_field(next, field);
}

int64_t tape_look_ahead(enum event_kind kind)
{
    struct stream ahead = *stream_of(self.id);
    while (ahead.next.sequence != NO_EVENT && ahead.next.kind != kind)
        stream_advance(&ahead);
    return ahead.next.sequence == NO_EVENT ? 0 : integer_field(&ahead.next, 0);
}

enum sink tape_claim_sink(int descriptor)
{
    (void)descriptor;
    return SINK_NONE;
}

void tape_descriptor_changed(long descriptor)
{
    (void)descriptor;
}

int64_t tape_integer(int64_t value)
{
    (void)value;
    struct field field = decode_field(&fields);
    if (field.type != FIELD_INTEGER)
        DIVERGE_AT_EVENT("the program needs a number that the tape does not have");
    return field.integer;
}

size_t tape_size(size_t size, size_t limit)
{
    size = (size_t)tape_integer((int64_t)size);
    if (size > limit)
        DIVERGE_AT_EVENT("the tape has %zu where the program has room for %zu", size, limit);
    return size;
}

static struct field next_bytes(void)
{
    struct field field = decode_field(&fields);
    const struct extent *blobs = image_at(image->blobs.offset);
    if (field.type == FIELD_BLOB && (uint64_t)field.integer < image->blobs.size / sizeof *blobs)
        return (struct field){.type = FIELD_BYTES,
                              .data = image_at(blobs[field.integer].offset),
                              .size = blobs[field.integer].size};
    if (field.type != FIELD_BYTES)
        DIVERGE_AT_EVENT("the program needs bytes that the tape does not have");
    return field;
}

void tape_bytes(void *data, size_t size)
{
    struct field field = next_bytes();
    if (field.size != size)
        DIVERGE_AT_EVENT("the tape has %zu bytes, but the program takes %zu", field.size, size);
    if (size)
        memcpy(data, field.data, size);
    if (is_amending())
        amending_note_read(event.sequence, data, size);
    if (image->dyed_bytes.size)
        dyeing_note_read(event.sequence, data, size);
}

void tape_offer_library(int descriptor, const struct stat *file)
{
    (void)descriptor, (void)file;
}

const void *tape_view(const void *data, size_t *size)
{
    (void)data;
    struct field field = next_bytes();
    *size = field.size;
    return field.data;
}

const char *tape_text(const char *text)
{
    (void)text;
    struct field field = next_bytes();
    if (field.size && field.data[field.size - 1])
        DIVERGE_AT_EVENT("the program needs a text that the tape does not have");
    return field.size ? (const char *)field.data : NULL;
}

void tape_expect_integer(const char *what, int64_t value)
{
    int64_t recorded = tape_integer(value);
    if (recorded != value)
        DIVERGE_AT_EVENT("expected %s to be %" PRId64 ", but it is %" PRId64, what, recorded,
                         value);
}

void tape_expect_text(const char *what, const char *text)
{
    const char *recorded = tape_text(text);
    if (recorded && text ? strcmp(recorded, text) != 0 : recorded != text)
        DIVERGE_AT_EVENT("expected %s to be \"%s\", but it is \"%s\"", what,
                         recorded ? recorded : "", text ? text : "");
}

void tape_expect_sent(const struct iovec *pieces, size_t size, int64_t hash)
{
    sends_note_write(event.sequence, pieces, size);
    if (is_dyeing()) {
        tape_integer(hash);
        return;
    }
    if (!is_amending()) {
        tape_expect_integer("the hash of the bytes written", hash);
        return;
    }
    int64_t recorded = tape_integer(hash);
    if (recorded != hash)
        respond_with(
            (struct message){.type = RESPONSE_REHASHED,
                             .rehashed = {.event = event.sequence, .old_hash = (uint64_t)recorded}},
            &hash, sizeof hash);
    amending_note_write(event.sequence, pieces, size, recorded != hash);
}
