#include "replayer/redact/inputs.h"

#include "base/clock.h"
#include "replayer/run/tapes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

enum { MOST_DESCRIPTORS = 1 << 20, SMALLEST_ROW = 32, EVENTS_BETWEEN_CLOCKS = 64 };

// An event's fields are in `inputs.fields`.
struct held_event {
    uint64_t sequence, kind;
    uint64_t previous; // the event before it on its thread
    size_t offset, size;
};

struct inputs {
    struct reader *reader;
    struct input_observer observer;
    struct error *error;
    bool failed;
    uint64_t count;
    struct buffer blob;
    ARRAY(bool) blobs_seen;

    // The rest is about the process that is being read.
    int process;
    ARRAY(struct held_event) events;
    struct buffer fields;
    uint64_t previous;          // the `previous` of the event that is being handled
    ARRAY(struct input *) open; // by descriptor
};

enum role { IS_OTHER, IS_IGNORED, IS_OPEN, IS_CLOSE, IS_READ, IS_WRITE };

static enum role role_of(uint64_t kind)
{
    switch (kind - EVENT_SYSTEM_CALL) {
    case SYS_open:
    case SYS_openat:
        return IS_OPEN;
    case SYS_close:
        return IS_CLOSE;
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_recvfrom:
    case SYS_recvmsg:
        return IS_READ;
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
        return IS_WRITE;
    // These are frequent, and bring in nothing but the kernel's own structs.
    case SYS_statx:
    case SYS_newfstatat:
    case SYS_fstat:
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return IS_IGNORED;
    default:
        return IS_OTHER;
    }
}

static bool has_bytes(const struct event *event)
{
    struct decoder fields = event_fields(event);
    for (struct field field = decode_field(&fields); field.type != FIELD_END;
         field = decode_field(&fields))
        if (field.type != FIELD_INTEGER)
            return true;
    return false;
}

// A file may be opened on one thread and read on another, so events wait here to be put in order.
static void hold_event(void *context, const struct event *event)
{
    struct inputs *inputs = context;
    uint64_t previous = inputs->previous;
    // A note of the time is made with the next event, when its call has already returned.
    if (event->kind != EVENT_STRETCH)
        inputs->previous = event->sequence;
    enum role role = role_of(event->kind);
    if (role == IS_IGNORED || (role == IS_OTHER && !has_bytes(event)) ||
        (role == IS_WRITE && !inputs->observer.write))
        return;
    ARRAY_PUSH(&inputs->events, (struct held_event){.sequence = event->sequence,
                                                    .kind = event->kind,
                                                    .previous = MIN(previous, event->sequence),
                                                    .offset = inputs->fields.size,
                                                    .size = event->size});
    buffer_append(&inputs->fields, event->fields, event->size);
}

static int compare_events(const void *left, const void *right)
{
    const struct held_event *a = left, *b = right;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

void input_piece_load(struct inputs *inputs, struct input_piece *piece)
{
    if (piece->data)
        return;
    inputs->failed = inputs->failed ||
                     !reader_load_blob(inputs->reader, piece->blob, &inputs->blob, inputs->error);
    piece->size = inputs->failed ? 0 : inputs->blob.size;
    piece->data = piece->size ? inputs->blob.data : (const uint8_t *)"";
}

uint64_t input_place(const struct input *input)
{
    return input->path ? XXH3_64bits(input->path, strlen(input->path)) : input->number;
}

bool inputs_is_new_blob(struct inputs *inputs, int64_t blob)
{
    // A blob that cannot exist counts as new, and so fails when it is loaded.
    if (blob < 1 || (uint64_t)blob > reader_file_size(inputs->reader) / SMALLEST_ROW)
        return true;
    while (inputs->blobs_seen.count <= (size_t)blob)
        ARRAY_PUSH(&inputs->blobs_seen, false);
    bool is_new = !inputs->blobs_seen.items[blob];
    inputs->blobs_seen.items[blob] = true;
    return is_new;
}

static void tell_piece(struct inputs *inputs, struct input *input, struct input_piece piece)
{
    if (inputs->observer.piece && piece.size)
        inputs->observer.piece(inputs->observer.context, inputs, input, piece);
}

static void tell_end(struct inputs *inputs, struct input *input)
{
    if (inputs->observer.end)
        inputs->observer.end(inputs->observer.context, inputs, input);
    free(input->path);
}

static void close_input(struct inputs *inputs, int64_t descriptor)
{
    if ((uint64_t)descriptor >= inputs->open.count || !inputs->open.items[descriptor])
        return;
    tell_end(inputs, inputs->open.items[descriptor]);
    free(inputs->open.items[descriptor]);
    inputs->open.items[descriptor] = NULL;
}

// Returns the input on a descriptor, making it if need be, or NULL if no descriptor has that
// number.
static struct input *input_on(struct inputs *inputs, int64_t descriptor)
{
    if ((uint64_t)descriptor >= MOST_DESCRIPTORS)
        return NULL;
    while (inputs->open.count <= (size_t)descriptor)
        ARRAY_PUSH(&inputs->open, NULL);
    struct input **input = &inputs->open.items[descriptor];
    if (!*input) {
        *input = allocate(sizeof **input);
        **input = (struct input){.process = inputs->process,
                                 .descriptor = (int)descriptor,
                                 .is_stream = true,
                                 .number = ++inputs->count};
    }
    return *input;
}

// A blob's size is not in its field, so `most` stands for it until it is loaded.
static struct input_piece piece_of(const struct event *event, struct field field, size_t most)
{
    bool is_blob = field.type == FIELD_BLOB;
    return (struct input_piece){.sequence = event->sequence,
                                .size = is_blob ? most : field.size,
                                .blob = is_blob ? field.integer : 0,
                                .data = is_blob ? NULL : field.data};
}

static void take_other(struct inputs *inputs, const struct event *event)
{
    struct decoder fields = event_fields(event);
    for (struct field field = decode_field(&fields); field.type != FIELD_END;
         field = decode_field(&fields)) {
        if (field.type == FIELD_INTEGER)
            continue;
        struct input input = {.process = inputs->process};
        tell_piece(inputs, &input, piece_of(event, field, SIZE_MAX));
        tell_end(inputs, &input);
    }
}

static void take_open(struct inputs *inputs, const struct event *event)
{
    int64_t descriptor = event_field(event, 0).integer;
    close_input(inputs, descriptor);
    struct input *input = input_on(inputs, descriptor);
    if (!input)
        return;
    input->path = copy_text(event_text(event, event->kind == EVENT_SYSTEM_CALL + SYS_open ? 1 : 2));
    input->is_stream = false;
}

// The result and the descriptor come first, and then the bytes, in one field for each buffer.
static void take_read(struct inputs *inputs, const struct event *event)
{
    struct decoder fields = event_fields(event);
    int64_t result = decode_field(&fields).integer;
    struct input *input = result > 0 ? input_on(inputs, decode_field(&fields).integer) : NULL;
    if (!input)
        return;
    bool is_first = true;
    for (struct field field = decode_field(&fields); field.type > FIELD_INTEGER;
         field = decode_field(&fields)) {
        struct input_piece piece = piece_of(event, field, (size_t)result);
        piece.is_first = is_first;
        is_first = false;
        tell_piece(inputs, input, piece);
    }
}

static void take_write(struct inputs *inputs, const struct event *event)
{
    int first = event->kind == EVENT_SYSTEM_CALL + SYS_sendmsg ? 3 : 2;
    int64_t result = event_field(event, 0).integer, offered = event_field(event, first).integer;
    const struct input *input = result > 0 ? input_on(inputs, event_field(event, 1).integer) : NULL;
    if (input && offered > 0)
        inputs->observer.write(
            inputs->observer.context,
            (struct tape_write){.process = inputs->process,
                                .sequence = event->sequence,
                                .began = inputs->previous,
                                .place = input_place(input),
                                .hash = (uint64_t)event_field(event, first + 1).integer,
                                .size = (size_t)MIN(result, offered)});
}

static void take_event(struct inputs *inputs, const struct event *event)
{
    enum role role = role_of(event->kind);
    if (role == IS_OPEN)
        take_open(inputs, event);
    else if (role == IS_CLOSE)
        close_input(inputs, event_field(event, 1).integer);
    else if (role == IS_READ)
        take_read(inputs, event);
    else if (role == IS_WRITE)
        take_write(inputs, event);
    else
        take_other(inputs, event);
}

static void check_time(struct inputs *inputs)
{
    int64_t deadline_ms = inputs->observer.deadline_ms;
    if (!inputs->failed && deadline_ms && steady_ms() >= deadline_ms)
        inputs->failed = !fail(
            inputs->error, "that would keep the job waiting, so it is left to `info` and `redact`");
}

static void take_process(struct inputs *inputs, const struct process *process)
{
    inputs->process = process->id;
    inputs->events.count = inputs->fields.size = 0;
    inputs->failed =
        !tapes_scan_process(inputs->reader, process, hold_event, inputs, inputs->error);
    if (inputs->events.count)
        qsort(inputs->events.items, inputs->events.count, sizeof *inputs->events.items,
              compare_events);
    for (size_t i = 0; !inputs->failed && i < inputs->events.count; i++) {
        const struct held_event *held = &inputs->events.items[i];
        inputs->previous = held->previous;
        take_event(inputs, &(struct event){.sequence = held->sequence,
                                           .kind = held->kind,
                                           .fields = inputs->fields.data + held->offset,
                                           .size = held->size});
        if (i % EVENTS_BETWEEN_CLOCKS == 0)
            check_time(inputs);
    }
    for (size_t descriptor = 0; descriptor < inputs->open.count; descriptor++)
        close_input(inputs, (int64_t)descriptor);
}

static bool take_kept_file(void *context, enum table_id table, const void *row, struct error *error)
{
    (void)table, (void)error;
    struct inputs *inputs = context;
    const struct file_row *file = row;
    struct input input = {
        .process = (int)file->process,
        .path = format_text("%.*s", (int)file->path.size, (const char *)file->path.data)};
    tell_piece(inputs, &input, (struct input_piece){.size = SIZE_MAX, .blob = file->blob});
    tell_end(inputs, &input);
    check_time(inputs);
    return !inputs->failed;
}

bool inputs_read(struct reader *reader, struct input_observer observer, struct error *error)
{
    struct inputs inputs = {.reader = reader, .observer = observer, .error = error};
    ARRAY_EACH (process, &reader_run(reader)->processes)
        if (!inputs.failed && (!observer.process || observer.process == process->id))
            take_process(&inputs, process);
    bool fine = !inputs.failed &&
                (observer.process || reader_read_files(reader, take_kept_file, &inputs, error));
    free(inputs.blob.data);
    free(inputs.blobs_seen.items);
    free(inputs.events.items);
    free(inputs.fields.data);
    free(inputs.open.items);
    return fine;
}
