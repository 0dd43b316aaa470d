#include "replayer/output/pipes.h"

#include "base/hash_map.h"
#include "replayer/run/tapes.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PIPE_BYTES = 512 << 20 };

// A blob cannot be read while a stream is, so it leaves a gap that is filled afterwards.
struct gap {
    size_t pipe, start, size;
    int64_t blob;
};

struct pipe_scan {
    const struct run *run;
    const struct process *process;
    pipe_list *pipes;
    ARRAY(struct gap) gaps;
    size_t bytes;

    // The thread that starts a child also makes its pipes just before, and reads them.
    struct hash_map open; // the index of the pipe on each descriptor
    size_t first_unclaimed;
};

static void open_pipe(struct pipe_scan *scan, int descriptor)
{
    hash_map_set(&scan->open, &descriptor, sizeof descriptor, scan->pipes->count);
    ARRAY_PUSH(scan->pipes, (struct pipe){0});
}

static void note_pair(struct pipe_scan *scan, const struct event *event)
{
    int pair[2];
    struct decoder fields = event_fields(event);
    struct field field = decode_field(&fields);
    while (field.type == FIELD_INTEGER)
        field = decode_field(&fields);
    if (field.type != FIELD_BYTES || field.size != sizeof pair)
        return;
    memcpy(pair, field.data, sizeof pair);
    open_pipe(scan, pair[0]);
    open_pipe(scan, pair[1]);
}

// If a process has replaced its program, the last with that pid is the one that stayed.
static void note_fork(struct pipe_scan *scan, int64_t pid)
{
    int child = 0;
    ARRAY_EACH (process, &scan->run->processes)
        if (process->pid == pid && process->id > scan->process->id)
            child = process->id;
    for (; scan->first_unclaimed < scan->pipes->count; scan->first_unclaimed++)
        scan->pipes->items[scan->first_unclaimed].child = child;
}

// The result and the descriptor come first, and then the first buffer.
static void note_read(struct pipe_scan *scan, const struct event *event)
{
    int64_t result = event_field(event, 0).integer;
    int descriptor = (int)event_field(event, 1).integer;
    struct field field = event_field(event, 2);
    const size_t *index = hash_map_find(&scan->open, &descriptor, sizeof descriptor);
    size_t size = field.type == FIELD_BYTES ? field.size : (size_t)result;
    if (result <= 0 || !index || field.type < FIELD_BYTES || size > MOST_PIPE_BYTES - scan->bytes)
        return;
    struct pipe *pipe = &scan->pipes->items[*index];
    scan->bytes += size;
    ARRAY_PUSH(&pipe->reads,
               (struct pipe_read){.event = event->sequence, .start = pipe->bytes.size});
    if (field.type == FIELD_BYTES) {
        buffer_append(&pipe->bytes, field.data, size);
        return;
    }
    ARRAY_PUSH(&scan->gaps,
               (struct gap){
                   .pipe = *index, .start = pipe->bytes.size, .size = size, .blob = field.integer});
    memset(buffer_extend(&pipe->bytes, size), 0, size);
}

static void note_event(void *context, const struct event *event)
{
    struct pipe_scan *scan = context;
    switch (event->kind) {
    case EVENT_SYSTEM_CALL + SYS_socketpair:
    case EVENT_SYSTEM_CALL + SYS_pipe:
    case EVENT_SYSTEM_CALL + SYS_pipe2:
        note_pair(scan, event);
        break;
    case EVENT_FORK:
        note_fork(scan, event_field(event, 0).integer);
        break;
    case EVENT_SYSTEM_CALL + SYS_read:
    case EVENT_SYSTEM_CALL + SYS_recvmsg:
        note_read(scan, event);
        break;
    case EVENT_SYSTEM_CALL + SYS_close:
        hash_map_remove(&scan->open, &(int){(int)event_field(event, 1).integer}, sizeof(int));
        break;
    default:
        break;
    }
}

static bool fill_gaps(struct reader *reader, const struct pipe_scan *scan, struct error *error)
{
    struct buffer blob = {0};
    bool fine = true;
    ARRAY_EACH (gap, &scan->gaps) {
        fine = fine && reader_load_blob(reader, gap->blob, &blob, error);
        if (fine && blob.size)
            memcpy(scan->pipes->items[gap->pipe].bytes.data + gap->start, blob.data,
                   blob.size < gap->size ? blob.size : gap->size);
    }
    free(blob.data);
    return fine;
}

bool pipes_read(struct reader *reader, const struct process *process, pipe_list *pipes,
                struct error *error)
{
    struct pipe_scan scan = {.run = reader_run(reader), .process = process, .pipes = pipes};
    bool fine = true;
    for (int thread = 0; fine && thread < process->threads; thread++) {
        if (!thread)
            open_pipe(&scan, 0);
        scan.first_unclaimed = pipes->count;
        fine = tapes_scan_thread(reader, process, thread, note_event, &scan, error);
        hash_map_free(&scan.open);
    }
    fine = fine && fill_gaps(reader, &scan, error);
    free(scan.gaps.items);
    return fine;
}

void pipes_free(pipe_list *pipes)
{
    ARRAY_EACH (pipe, pipes) {
        free(pipe->bytes.data);
        free(pipe->reads.items);
    }
    ARRAY_FREE(pipes);
}

const struct pipe_read *pipe_read_at(const struct pipe *pipe, size_t offset)
{
    size_t low = 0;
    for (size_t high = pipe->reads.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (pipe->reads.items[middle].start <= offset)
            low = middle;
        else
            high = middle;
    }
    return &pipe->reads.items[low];
}
