// Handles the ways in which a program can look at the engine itself. A diagnostic report is
// recorded whole. The others act between events, or on the engine's threads, so they stop the
// recording.
#include "recorder/node/agent/sessions.h"
#include "recorder/node/agent/tasks.h"

#include <stdlib.h>

NODE_FUNCTION(int, utf8_length, v8_handle, struct isolate *);

// A report is a string full of addresses and of the engine's state.
static void record_report(void (*real)(const struct callback_info *),
                          const struct callback_info *info)
{
    if (!on_tape()) {
        real(info);
        return;
    }
    if (tasks_other_isolates_exist())
        tape_warn("it asked for a diagnostic report while Workers ran");
    struct isolate *isolate = v8_current_isolate();
    HANDLE_SCOPE(isolate);
    v8_handle result = callback_result(info);
    char *text = NULL;
    if (!replaying) {
        tape_yield();
        outside_enter();
        real(info);
        outside_leave();
        int room = utf8_length(result, isolate) + 1;
        text = malloc((size_t)room);
        if (!text)
            abort();
        v8_text(isolate, result, text, room);
    }
    tape_begin(EVENT_ENGINE_STATE);
    const char *recorded = tape_text(text);
    tape_end();
    if (replaying && recorded)
        *result = *v8_string(isolate, recorded);
    free(text);
}

NODE_HOOK(void, get_report, const struct callback_info *info)
{
    record_report(real_get_report, info);
}

NODE_HOOK(void, write_report, const struct callback_info *info)
{
    record_report(real_write_report, info);
}

#define CANNOT_BE_RECORDED(name, what)                                                             \
    NODE_HOOK(long, name, long a, long b, long c, long d, long e, long f)                          \
    {                                                                                              \
        if (!replaying)                                                                            \
            tape_abandon("it " what ", which reprise cannot record");                              \
        return real_##name(a, b, c, d, e, f);                                                      \
    }

CANNOT_BE_RECORDED(trace_to_inspector, "asked its inspector for trace events")
CANNOT_BE_RECORDED(measure_memory, "called vm.measureMemory")

void *last_sampler;

NODE_HOOK(void, start_sampler, void *sampler)
{
    last_sampler = sampler;
    if (!replaying && !asking_profiler)
        tape_abandon(
            "it started V8's profiler by --prof or console.profile, which reprise cannot record");
    real_start_sampler(sampler);
}
