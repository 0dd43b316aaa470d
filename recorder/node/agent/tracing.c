// Trace events come from the engine's threads too, and the program only learns which kinds are on.
// So all of Node's tracing runs outside, with its thread, and a replay writes no trace.
#include "recorder/node/agent/hooks.h"

NODE_FUNCTION(void, uv_signal_global_init, void);

// Tracing creates the first event loop, which opens a pipe that all loops share. So that pipe is
// opened first, on the tape.
NODE_HOOK(void, tracing_create, void *agent)
{
    uv_signal_global_init();
    outside_enter();
    real_tracing_create(agent);
    outside_leave();
}

RUNS_OUTSIDE(tracing_destroy)
RUNS_OUTSIDE(tracing_connect)
RUNS_OUTSIDE(tracing_disconnect)
RUNS_OUTSIDE(tracing_enable)
RUNS_OUTSIDE(tracing_disable)
RUNS_OUTSIDE(trace)
RUNS_OUTSIDE(trace_at_time)
RUNS_OUTSIDE(trace_duration)
RUNS_OUTSIDE(trace_metadata)

NODE_HOOK(void, write_trace, void *writer, void *event)
{
    if (!replaying)
        real_write_trace(writer, event);
}

// The thread pool is on the tape, so the tracing thread writes synchronously instead.
NODE_HOOK(int, uv_fs_write, void *loop, void *request, int file, const void *pieces, unsigned count,
          int64_t offset, void (*done)(void *))
{
    if (self.in_program || !done)
        return real_uv_fs_write(loop, request, file, pieces, count, offset, done);
    real_uv_fs_write(loop, request, file, pieces, count, offset, NULL);
    done(request);
    return 0;
}
