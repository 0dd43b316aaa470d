// The inspector acts on the program between its events, so a run that uses it cannot be replayed.
#include "recorder/node/hooks.h"

NODE_HOOK(bool, open_inspector_port, void *agent)
{
    tape_abandon("it opened a port for a live debugger, which reprise cannot record");
    return real_open_inspector_port(agent);
}

NODE_HOOK(void *, open_inspector_session, void *session, void *agent, void *delegate, bool keep)
{
    if (on_tape())
        tape_abandon("it used node:inspector or V8's coverage, which reprise cannot record");
    return real_open_inspector_session(session, agent, delegate, keep);
}
