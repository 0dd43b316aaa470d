// Looks in the run's other processes and Workers for the code that should have answered.
#include "server/why/waits/trail.h"

// Each takes a replay and a flow of its own.
enum { MOST_PEERS = 3 };

// The peer may have ended before the wait did.
static bool go_to_end_of_wait(const struct trail *trail, struct trail *peer)
{
    const struct query_scope *scope = &trail->request->scope;
    struct point end = {.process = peer->target->process->id,
                        .thread = peer->target->thread,
                        .event = trail->options.until};
    char at[POINT_SIZE];
    point_format(end, at);
    if ((end.event == END_OF_TIME ||
         !query_debugger_go_to(scope, peer->debugger, at, peer->error)) &&
        !query_debugger_go_to(scope, peer->debugger, "end", peer->error))
        return false;
    peer->waiting.until = peer->target->present->point;
    peer->waiting.last_event = end.event;
    return true;
}

static bool explain_peer(struct trail *trail, const struct process *process, int thread)
{
    struct error ignored;
    struct chain unused = {0};
    struct trail peer = {.request = trail->request,
                         .debugger =
                             query_debugger_open(&trail->request->scope, process, thread, &ignored),
                         .ops = runtime_of(process)->queries,
                         .failure = trail->failure,
                         .chain = &unused,
                         .lead = trail->lead,
                         .error = &ignored};
    if (!peer.debugger)
        return false;
    peer.target = debugger_target(peer.debugger);
    struct finding finding = {0};
    if (go_to_end_of_wait(trail, &peer) && trail_load_flow(&peer))
        finding = handoffs_find_unanswered(&peer);
    if (peer.sites && !finding.merit)
        finding = misses_explain_named(&peer, " send postMessage write println ");
    chain_free(peer.chain);
    peer.chain = trail->chain;
    bool is_found = finding.merit >= FOUND_DELAY;
    finding.is_guess = true;
    finding.pattern = "no-answer";
    finding.lead = 0; // It would be followed in the thread that waited.
    if (is_found)
        finding_tell(&peer, finding, "answered");
    trail_close(&peer);
    debugger_free(peer.debugger);
    return is_found;
}

// A runner's own processes, which have started the test's, run none of the user's code.
static bool is_ancestor(const struct run *run, const struct process *process,
                        const struct process *of)
{
    for (int id = of->parent; id > 0 && id < of->id; id = of->parent) {
        if (id == process->id)
            return true;
        of = &run->processes.items[id - 1];
    }
    return false;
}

// The latest processes come first, and the waiting one's own children and Workers before any other.
bool peers_explain(struct trail *trail)
{
    const struct run *run = reader_run(trail->request->scope.reader);
    const struct process *own = trail->target->process;
    int left = MOST_PEERS;
    for (size_t i = own->workers.count; !trail->target->thread && i-- && left-- > 0;)
        if (explain_peer(trail, own, own->workers.items[i].thread))
            return true;
    for (int wants_children = 1; wants_children >= 0; wants_children--) {
        for (size_t i = run->processes.count; i-- && left > 0;) {
            const struct process *process = &run->processes.items[i];
            bool is_peer = process != own && process->events && !is_ancestor(run, process, own);
            if (!is_peer || is_ancestor(run, own, process) != wants_children)
                continue;
            left--;
            if (explain_peer(trail, process, 0))
                return true;
        }
    }
    return false;
}
