// The recording agent's half of agent/tests/probes.h and tests.h.
#include "recorder/agent/recording.h"
#include "recorder/node/agent/sessions.h"
#include "recorder/node/agent/tests/detached_maps.h"
#include "recorder/node/agent/tests/tests.h"

bool probes_are_wanted(void)
{
    return true;
}

// After a probe, V8 handles the break only if the program has a debugger of its own, which may be
// stepping.
NODE_HOOK(void, debug_break, void *debug, void *frame, v8_handle function)
{
    if (!probes_note_break(frame, function) || sessions_have_debugger())
        real_debug_break(debug, frame, function);
}

// Evaluating the condition would compile a script, which a replay would not.
NODE_HOOK(bool, check_breakpoint, void *debug, v8_handle breakpoint, bool at_entry)
{
    return !probes_own_breakpoint(breakpoint) && real_check_breakpoint(debug, breakpoint, at_entry);
}

uint64_t origins_count(void)
{
    return 0;
}

void origins_report(v8_handle error, uint64_t attempt, uint64_t since)
{
    (void)error, (void)attempt, (void)since;
}

void origins_note_attempt(uint64_t attempt)
{
    (void)attempt;
}

void detached_map_keep(const char *script, const char *map_url)
{
    int depth = inside_enter();
    tape_note_detached_map(script, map_url);
    inside_leave(depth);
}
