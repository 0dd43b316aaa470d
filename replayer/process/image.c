#include "replayer/process/image.h"
#include "replayer/node/protocol.h"

#include "recorder/launcher/embedded.h"
#include "recorder/launcher/endings.h"
#include "recorder/runtime.h"
#include "recorder/syscalls/kinds.h"
#include "replayer/jvm_replay_agent_file.h"
#include "replayer/process/sandbox.h"
#include "replayer/replay_agent_file.h"
#include "replayer/timeline/point.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

EMBED(replay_agent, REPLAY_AGENT_FILE);
EMBED(jvm_replay_agent, JVM_REPLAY_AGENT_FILE);

enum { MAX_BLOB_ID = 1 << 26 };

typedef ARRAY(struct extent) extent_list;

struct builder {
    int file;
    uint64_t size;
    uint64_t unpacked; // with the libraries
    extent_list streams;
    extent_list blobs; // by id; an offset of 1 marks one that is yet to be unpacked
    uint64_t events;
    struct image_header *header;
};

static bool append(void *context, const uint8_t *data, size_t size, struct error *error)
{
    struct builder *builder = context;
    builder->size += size;
    return runtime_count_unpacked(&builder->unpacked, size, error) &&
           memory_file_append(builder->file, data, size, error);
}

static bool want_blob(struct builder *builder, int64_t id, struct error *error)
{
    if (id <= 0 || id >= MAX_BLOB_ID)
        return fail(error, "the tape names a blob beyond the first %d", MAX_BLOB_ID);
    uint64_t added = (uint64_t)id + 1 - MIN(builder->blobs.count, (uint64_t)id + 1);
    if (!runtime_count_unpacked(&builder->unpacked, added * sizeof(struct extent), error))
        return false;
    while (builder->blobs.count <= (size_t)id)
        ARRAY_PUSH(&builder->blobs, (struct extent){0});
    builder->blobs.items[id].offset = 1;
    return true;
}

static bool append_events(void *context, const uint8_t *data, size_t size, struct error *error)
{
    struct builder *builder = context;
    struct decoder decoder = {data, data + size};
    while (decoder.at < decoder.end && !decoder.failed) {
        decode_varint(&decoder); // its sequence
        uint64_t kind = decode_varint(&decoder);
        builder->events += kind != EVENT_STRETCH;
        if (kind < OWN_EVENT_KINDS)
            builder->header->has_event_kind[kind] = true;
        for (struct field field; (field = decode_field(&decoder)).type != FIELD_END;)
            if (field.type == FIELD_BLOB && !want_blob(builder, field.integer, error))
                return false;
    }
    return append(builder, data, size, error);
}

static bool append_table(struct builder *builder, const void *items, size_t size,
                         struct extent *where, struct error *error)
{
    static const uint8_t padding[sizeof(struct extent)];
    if (!append(builder, padding, -builder->size % sizeof padding, error))
        return false;
    *where = (struct extent){builder->size, size};
    return append(builder, items, size, error);
}

static bool append_tape(struct builder *builder, struct reader *reader,
                        const struct process *process, struct error *error)
{
    for (int thread = 0; thread < process->threads; thread++) {
        uint64_t start = builder->size;
        if (!reader_read_stream(reader, process->id, thread, append_events, builder, error))
            return false;
        ARRAY_PUSH(&builder->streams, (struct extent){start, builder->size - start});
    }
    ARRAY_EACH (blob, &builder->blobs) {
        uint64_t start = builder->size;
        if (blob->offset &&
            !reader_read_blob(reader, blob - builder->blobs.items, append, builder, error))
            return false;
        *blob = (struct extent){start, builder->size - start};
    }
    return true;
}

static bool write_tape(int file, struct image_header *header, struct reader *reader,
                       const struct process *process, struct amendment amendment, uint64_t unpacked,
                       struct error *error)
{
    struct builder builder = {
        .file = file,
        .size = sizeof *header,
        .unpacked = unpacked,
        .header = header,
    };
    lseek(file, sizeof *header, SEEK_SET);
    bool written =
        append_tape(&builder, reader, process, error) &&
        append_table(&builder, builder.streams.items, builder.streams.count * sizeof(struct extent),
                     &header->streams, error) &&
        append_table(&builder, builder.blobs.items, builder.blobs.count * sizeof(struct extent),
                     &header->blobs, error) &&
        append_table(&builder, amendment.echoes, amendment.echo_count * sizeof(struct own_echo),
                     &header->echoes, error);
    header->stop = amendment.stop;
    header->events = builder.events;
    free(builder.streams.items);
    free(builder.blobs.items);
    lseek(file, 0, SEEK_SET);
    return written && memory_file_append(file, header, sizeof *header, error) &&
           memory_file_seal(file, error);
}

static bool add_agent(struct image *image, struct image_header *header, struct error *error)
{
    bool java = runs_java(image->process);
    const __auto_type start = java ? jvm_replay_agent_start : replay_agent_start;
    const __auto_type end = java ? jvm_replay_agent_end : replay_agent_end;
    int agent = memory_file_of("reprise-agent", start, (size_t)(end - start), error);
    if (agent < 0)
        return false;
    ARRAY_PUSH(&image->modules, agent);
    memcpy(header->module_names[header->module_count++], REPLAY_AGENT_PATH + 1,
           sizeof REPLAY_AGENT_PATH - 1);
    return true;
}

// A fault that the agent could not hear of would end a replay too.
static bool may_run_on(const struct run *run, const struct process *process)
{
    enum { SIGNALLED = 128 };
    if (runs_java(process) && run_fact(run, process->id, FACT_ENDING))
        return process->complete || endings_find(run, process->id, 0).cause;
    if (runs_java(process))
        return process->complete && run_fact(run, process->id, FACT_TIMEOUT);
    if (!process->complete || run_fact(run, process->id, FACT_EXEC))
        return false;
    if (run_fact(run, process->id, FACT_TIMEOUT) || run_fact(run, process->id, FACT_ENDING))
        return true;
    return process->status > SIGNALLED && process->status != SIGNALLED + SIGSEGV &&
           process->status != SIGNALLED + SIGBUS && process->status != SIGNALLED + SIGABRT;
}

static void describe_ending(struct image_header *header, const struct run *run,
                            const struct process *process)
{
    header->runs_on = may_run_on(run, process);
    header->fatal = endings_find_fatal(run, process->id);
    if (header->thread == NOT_DEBUGGED)
        return;
    header->ending = endings_find(run, process->id, header->thread);
    ARRAY_EACH (failure, &run->failures) {
        struct event_offset point = {.event = point_of(failure->point).event,
                                     .blocks = point_of(failure->point).parts[0]};
        if (point_of(failure->point).process == process->id &&
            point_of(failure->point).thread == header->thread &&
            point.event >= ((struct node_image *)header->own)->stored_point.event)
            ((struct node_image *)header->own)->stored_point = point;
    }
}

// The recording says how long it took, so that alone is no limit.
static int64_t patience_for(const struct run *run)
{
    enum { LEAST_MS = 30 * 60 * 1000, MOST_MS = 24 * 60 * 60 * 1000, SLOWEST_FACTOR = 200 };
    return MIN(LEAST_MS + MIN(run->duration_ms, MOST_MS) * SLOWEST_FACTOR, MOST_MS);
}

static bool open_image(struct image *image, struct reader *reader, const struct process *process,
                       int debugged_thread, enum image_purpose purpose, struct amendment amendment,
                       struct error *error)
{
    *image = (struct image){process, .tape = -1, .patience_ms = patience_for(reader_run(reader))};
    if (!recorder_knows_rules(process))
        return fail(error, "%s: it was recorded by a newer reprise (%s); upgrade to replay it",
                    reader_path(reader), reader_run(reader)->recorder);
    struct image_header *header = allocate(sizeof *header);
    header->rules = process->rules;
    header->thread = debugged_thread;
    header->follows_all = runs_java(process) && debugged_thread != NOT_DEBUGGED;
    header->purpose = purpose;
    describe_ending(header, reader_run(reader), process);
    uint64_t unpacked = 0;
    bool opened = runtime_gather(reader, process, header, &image->modules, &unpacked, error) &&
                  add_agent(image, header, error) && sandbox_compile(header, error) &&
                  (image->tape = memory_file_create("reprise-tape", error)) >= 0 &&
                  write_tape(image->tape, header, reader, process, amendment, unpacked, error);
    image->interrupt_margin = node_image_of(header)->map.layout.interrupt_margin;
    free(header);
    return opened;
}

bool image_open(struct image *image, struct reader *reader, const struct process *process,
                int debugged_thread, enum image_purpose purpose, struct error *error)
{
    return open_image(image, reader, process, debugged_thread, purpose, (struct amendment){0},
                      error);
}

bool image_open_to_amend(struct image *image, struct reader *reader, const struct process *process,
                         struct amendment amendment, struct error *error)
{
    return open_image(image, reader, process, NOT_DEBUGGED, TO_AMEND, amendment, error);
}

void image_close(struct image *image)
{
    ARRAY_EACH (file, &image->modules)
        close(*file);
    free(image->modules.items);
    if (image->tape >= 0)
        close(image->tape);
}
