// A heap snapshot shows the whole engine, so the text that the program is given goes on the tape.
#include "recorder/node/v8.h"

#include <limits.h>

enum { CARRY_ON, GIVE_UP };

// v8::OutputStream
struct stream {
    const struct stream_methods {
        void (*destructors[2])(void);
        void (*end)(struct stream *);
        int (*chunk_size)(struct stream *);
        int (*write)(struct stream *, const char *, int);
    } * methods;
};

struct recording_stream {
    struct stream stream;
    struct stream *program;
};

// They come on the stack. No version has more than this.
struct snapshot_options {
    void *words[6];
};

NODE_HOOK(void *, snapshot_heap, void *profiler, struct snapshot_options options)
{
    return OUTSIDE(real_snapshot_heap(profiler, options));
}

// An empty chunk is the end.
static int pass_chunk(struct stream *program, const char *text, size_t size)
{
    tape_begin(EVENT_ENGINE_STATE);
    text = tape_view(text, &size);
    tape_end();
    if (size && size <= INT_MAX)
        return program->methods->write(program, text, (int)size);
    program->methods->end(program);
    return GIVE_UP;
}

static int write_chunk(struct stream *stream, const char *text, int size)
{
    outside_leave();
    int result = pass_chunk(((struct recording_stream *)stream)->program, text, (size_t)size);
    outside_enter();
    return result;
}

static void end_chunks(struct stream *stream)
{
    write_chunk(stream, "", 0);
}

static int chunk_size(struct stream *stream)
{
    struct stream *program = ((struct recording_stream *)stream)->program;
    return program->methods->chunk_size(program);
}

NODE_HOOK(void, serialize_snapshot, void *snapshot, struct stream *program, int format)
{
    static const struct stream_methods methods = {{0}, end_chunks, chunk_size, write_chunk};
    if (!on_tape()) {
        real_serialize_snapshot(snapshot, program, format);
    } else if (replaying) {
        while (pass_chunk(program, NULL, 0) == CARRY_ON)
            continue;
    } else {
        struct recording_stream recording = {{&methods}, program};
        outside_enter();
        real_serialize_snapshot(snapshot, &recording.stream, format);
        outside_leave();
    }
}
