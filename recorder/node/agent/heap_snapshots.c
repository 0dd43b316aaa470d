// Records heap snapshots. One shows the whole engine, so the text that the program gets goes on the
// tape.
#include "recorder/node/agent/weak.h"

#include <limits.h>
#include <stdlib.h>

struct recording_stream {
    struct output_stream stream;
    struct output_stream *program;
};

RUNS_OUTSIDE(snapshot_heap)

// An empty chunk is the end.
static int pass_chunk(struct output_stream *program, const char *text, size_t size)
{
    tape_begin(EVENT_ENGINE_STATE);
    text = tape_view(text, &size);
    tape_end();
    if (size && size <= INT_MAX)
        return program->methods->write(program, text, (int)size);
    program->methods->end(program);
    return OUTPUT_ABORT;
}

static int write_chunk(struct output_stream *stream, const char *text, int size)
{
    outside_leave();
    int result = pass_chunk(((struct recording_stream *)stream)->program, text, (size_t)size);
    outside_enter();
    return result;
}

static void end_chunks(struct output_stream *stream)
{
    write_chunk(stream, "", 0);
}

static int chunk_size(struct output_stream *stream)
{
    struct output_stream *program = ((struct recording_stream *)stream)->program;
    return program->methods->chunk_size(program);
}

NODE_HOOK(void, serialize_snapshot, void *snapshot, struct output_stream *program, int format)
{
    static const struct output_stream_methods methods = {
        .destructors = {0}, .end = end_chunks, .chunk_size = chunk_size, .write = write_chunk};
    if (!on_tape()) {
        real_serialize_snapshot(snapshot, program, format);
    } else if (replaying) {
        while (pass_chunk(program, NULL, 0) == OUTPUT_CONTINUE)
            continue;
    } else {
        struct recording_stream recording = {{.methods = &methods}, program};
        outside_enter();
        real_serialize_snapshot(snapshot, &recording.stream, format);
        outside_leave();
    }
}

NODE_FUNCTION(void, collect_all_garbage, struct isolate *);

// V8 refuses to make a blob while it has handles that it does not know. It counts on its own
// collection to end those of native objects, but their callbacks would wait for a catch-up.
static void release_handles(struct isolate *isolate)
{
    do {
        outside_enter();
        if (!replaying)
            collect_all_garbage(isolate);
        outside_leave();
    } while (weak_handles_catch_up(isolate));
    weak_references_forget();
}

// This serves --build-snapshot. The caller frees the data with `delete`, which is free().
NODE_HOOK(struct startup_data, create_start_up_blob, void *creator, int code_handling)
{
    release_handles(v8_current_isolate());
    if (!on_tape())
        return real_create_start_up_blob(creator, code_handling);
    struct startup_data blob = replaying
                                   ? (struct startup_data){0}
                                   : OUTSIDE(real_create_start_up_blob(creator, code_handling));
    tape_begin(EVENT_ENGINE_STATE);
    blob.size = (int)tape_size((size_t)blob.size, INT_MAX);
    if (replaying)
        blob.data = malloc((size_t)blob.size);
    if (replaying && !blob.data)
        abort();
    tape_bytes(blob.data, (size_t)blob.size);
    tape_end();
    return blob;
}

NODE_FUNCTION(void, exit_isolate, struct isolate *);

// A replay skips this destructor, which relies on the blob having been made.
NODE_HOOK(void, destroy_blob_creator, void *creator)
{
    outside_enter();
    if (replaying)
        exit_isolate(v8_current_isolate());
    else
        real_destroy_blob_creator(creator);
    outside_leave();
}
