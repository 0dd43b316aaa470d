#include "replayer/process/image.h"

#include "base/log.h"
#include "recorder/launcher/embedded.h"
#include "recorder/launcher/endings.h"
#include "recorder/runtime.h"
#include "recorder/syscalls/kinds.h"
#include "replayer/process/modules.h"
#include "replayer/process/sandbox.h"
#include "replayer/process/sought.h"
#include "replayer/process/start_ops.h"
#include "store/allowance.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { MAX_BLOB_ID = 1 << 26, FIRST_RULES = 1 };

typedef ARRAY(struct extent) extent_list;

struct builder {
    struct image *image;
    uint64_t size; // of the tape's file so far
    extent_list streams;
    extent_list blobs; // by id; an offset of 1 means that it must still be unpacked
    uint64_t events;
    struct image_header *header;
};

bool image_count_unpacked(struct image *image, uint64_t size, struct error *error)
{
    struct allowance allowance = allowance_get();
    image->unpacked += size;
    return image->unpacked <= allowance.unpacked ||
           fail(error,
                "the tape and its libraries unpack to more than the %" PRIu64 " MB that %s allows",
                allowance.unpacked >> 20, allowance.source);
}

static bool append(void *context, const uint8_t *data, size_t size, struct error *error)
{
    struct builder *builder = context;
    builder->size += size;
    return image_count_unpacked(builder->image, size, error) &&
           memory_file_append(builder->image->tape, data, size, error);
}

static bool want_blob(struct builder *builder, int64_t id, struct error *error)
{
    if (id <= 0 || id >= MAX_BLOB_ID)
        return fail(error, "the tape names a blob beyond the first %d", MAX_BLOB_ID);
    uint64_t added = (uint64_t)id + 1 - MIN(builder->blobs.count, (uint64_t)id + 1);
    if (!image_count_unpacked(builder->image, added * sizeof(struct extent), error))
        return false;
    while (builder->blobs.count <= (size_t)id)
        ARRAY_PUSH(&builder->blobs, (struct extent){0});
    builder->blobs.items[id].offset = 1;
    return true;
}

static bool append_events(void *context, const uint8_t *data, size_t size, struct error *error)
{
    struct builder *builder = context;
    struct decoder decoder = {.at = data, .end = data + size};
    while (decoder.at < decoder.end && !decoder.failed) {
        decode_varint(&decoder); // Skip the sequence number.
        uint64_t kind = decode_varint(&decoder);
        builder->events += kind != EVENT_STRETCH;
        if (kind < OWN_EVENT_KINDS)
            builder->header->has_event_kind[kind] = true;
        for (struct field field = decode_field(&decoder); field.type != FIELD_END;
             field = decode_field(&decoder))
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
    *where = (struct extent){.offset = builder->size, .size = size};
    return append(builder, items, size, error);
}

static bool append_tape(struct builder *builder, struct reader *reader,
                        const struct process *process, struct error *error)
{
    for (int thread = 0; thread < process->threads; thread++) {
        uint64_t start = builder->size;
        if (!reader_read_stream(reader, process->id, thread, append_events, builder, error))
            return false;
        ARRAY_PUSH(&builder->streams,
                   (struct extent){.offset = start, .size = builder->size - start});
    }
    ARRAY_EACH (blob, &builder->blobs) {
        uint64_t start = builder->size;
        if (blob->offset &&
            !reader_read_blob(reader, blob - builder->blobs.items, append, builder, error))
            return false;
        *blob = (struct extent){.offset = start, .size = builder->size - start};
    }
    return true;
}

static bool write_tape(struct image *image, struct image_header *header, struct reader *reader,
                       struct amendment amendment, struct error *error)
{
    int file = memory_file_create("reprise-tape", error);
    if (file < 0)
        return false;
    image->tape = file;
    struct builder builder = {.image = image, .size = sizeof *header, .header = header};
    lseek(file, sizeof *header, SEEK_SET);
    bool written =
        append_tape(&builder, reader, image->process, error) &&
        append_table(&builder, builder.streams.items, builder.streams.count * sizeof(struct extent),
                     &header->streams, error) &&
        append_table(&builder, builder.blobs.items, builder.blobs.count * sizeof(struct extent),
                     &header->blobs, error) &&
        append_table(&builder, amendment.echoes, amendment.echo_count * sizeof(struct own_echo),
                     &header->echoes, error) &&
        append_table(&builder, amendment.sought, amendment.sought ? sizeof *amendment.sought : 0,
                     &header->sought, error) &&
        append_table(&builder, amendment.dyed_bytes,
                     amendment.dyed_byte_count * sizeof(struct dyed_byte), &header->dyed_bytes,
                     error) &&
        append_table(&builder, amendment.dyed_texts,
                     amendment.dyed_text_count * sizeof(struct dyed_text), &header->dyed_texts,
                     error);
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
    const struct start_ops *ops = image->runtime->start;
    size_t size = (size_t)(ops->agent_end - ops->agent_start);
    int agent = memory_file_of("reprise-agent", ops->agent_start, size, error);
    if (agent >= 0)
        modules_add(image, header, REPLAY_AGENT_PATH, agent);
    return agent >= 0;
}

static bool check_rules(const struct reader *reader, const struct process *process,
                        struct error *error)
{
    if (!recorder_knows_rules(process))
        return fail_as(error, ERROR_UNSUPPORTED,
                       "%s: it was recorded by a newer reprise (%s); upgrade to replay it",
                       reader_path(reader), reader_run(reader)->recorder);
    return process->rules >= FIRST_RULES ||
           fail_as(error, ERROR_UNSUPPORTED,
                   "%s: process %d was recorded under rules %d, which are older than any that "
                   "reprise can replay",
                   reader_path(reader), process->id, process->rules);
}

// A recording could claim any duration, so the limit that follows from it is capped.
static int64_t patience_for(const struct run *run)
{
    enum { LEAST_MS = 30 * 60 * 1000, MOST_MS = 24 * 60 * 60 * 1000, SLOWEST_FACTOR = 200 };
    return MIN(LEAST_MS + MIN(run->duration_ms, MOST_MS) * SLOWEST_FACTOR, MOST_MS);
}

static bool open_image(struct image *image, struct reader *reader, const struct process *process,
                       int debugged_thread, enum image_purpose purpose, struct amendment amendment,
                       struct error *error)
{
    const struct run *run = reader_run(reader);
    *image = (struct image){.process = process,
                            .runtime = runtime_of(process),
                            .tape = -1,
                            .patience_ms = patience_for(run)};
    if (!check_rules(reader, process, error))
        return false;
    // The supervisor forks a process, which should not inherit the memory that unpacking takes.
    image->supervisor = supervisor_of(reader, error);
    if (!image->supervisor)
        return false;

    const struct start_ops *ops = image->runtime->start;
    struct image_header *header = allocate(sizeof *header);
    header->rules = process->rules;
    header->thread = debugged_thread;
    header->purpose = purpose;
    header->runs_on = ops->may_run_on(run, process);
    header->fatal = endings_find_fatal(run, process->id);
    if (debugged_thread != NOT_DEBUGGED) {
        header->follows_all = ops->threads_share_timeline;
        header->ending = endings_find(run, process->id, debugged_thread);
    }
    bool opened = modules_gather(image, header, reader, error) && add_agent(image, header, error) &&
                  sandbox_compile(header, error) &&
                  write_tape(image, header, reader, amendment, error);
    if (opened)
        LOG("process", "the image of process %d has %" PRIu64 " events and %" PRIu64 " bytes",
            process->id, header->events, image->unpacked);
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
    return open_image(image, reader, process, NOT_DEBUGGED,
                      amendment.lists_logs ? TO_LIST_LOGS : TO_AMEND, amendment, error);
}

void image_close(struct image *image)
{
    ARRAY_EACH (file, &image->modules)
        close(*file);
    free(image->modules.items);
    if (image->tape >= 0)
        close(image->tape);
    supervisor_release(image->supervisor);
}
