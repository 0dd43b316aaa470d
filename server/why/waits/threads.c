// Explains the waits of threads: for each other's locks, for latches, futures and queues, and for
// notifications.
#include "server/why/waits/trail.h"

// The calls that end a wait, by a part of the name of the function that waits.
static const struct ender {
    const char *waiter, *what, *names, *deed;
} enders[] = {
    {.waiter = "CountDownLatch.",
     .what = "a latch",
     .names = " countDown ",
     .deed = "counted it down"},
    {.waiter = "Future",
     .what = "a future",
     .names = " complete completeExceptionally ",
     .deed = "completed it"},
    {.waiter = "Queue.put",
     .what = "room in a queue",
     .names = " take poll remove drainTo ",
     .deed = "made room"},
    {.waiter = "Queue.",
     .what = "an item in a queue",
     .names = " put offer add ",
     .deed = "added one"},
    {.waiter = "Deque.",
     .what = "an item in a queue",
     .names = " put offer add putFirst putLast ",
     .deed = "added one"},
    {.waiter = "Semaphore.", .what = "a permit", .names = " release ", .deed = "released one"},
    {.waiter = "CyclicBarrier.",
     .what = "the other parties at a barrier",
     .names = " await ",
     .deed = "joined it"},
    {.waiter = "Phaser.",
     .what = "the other parties at a phaser",
     .names = " arrive arriveAndDeregister arriveAndAwaitAdvance ",
     .deed = "joined it"},
    {.waiter = "ConditionObject.",
     .what = "a signal",
     .names = " signal signalAll ",
     .deed = "signalled it"},
    {.waiter = "Object.wait",
     .what = "a notification",
     .names = " notify notifyAll ",
     .deed = "notified it"},
    {.waiter = ".awaitTermination",
     .what = "an executor to end",
     .names = " shutdown shutdownNow ",
     .deed = "shut it down"},
    {.waiter = "Lock.", .what = "a lock", .names = " unlock ", .deed = "released it"},
};

static const struct ender *ender_of(const struct wait_link *link)
{
    for (size_t i = 0; link->call && i < COUNT_OF(enders); i++)
        if (strstr(link->call, enders[i].waiter))
            return &enders[i];
    return NULL;
}

// Gives such as "CountDownLatch.await".
static const char *short_call(const struct wait_link *link)
{
    const char *call = link->call ?: "", *method = strrchr(call, '.');
    const char *dot = method ? memrchr(call, '.', (size_t)(method - call)) : NULL;
    const char *name = dot ? dot + 1 : call, *inner = strrchr(name, '$');
    return inner && inner < method ? inner + 1 : name;
}

// Gives the `synchronized` of the block or the method that a place is in, or on.
static struct place synchronized_around(struct place place)
{
    if (!place.text)
        return place;
    size_t offset = text_skip(place.text, place.offset);
    struct text_statement block = syntax_statement_around(place.text, offset, " synchronized ");
    if (block.keyword.end)
        return (struct place){.text = place.text, .offset = block.keyword.start};
    struct text_function method = syntax_function_around(place.text, offset);
    struct text_range head = {
        .start = text_line(place.text, text_line_of(place.text, method.start)).start,
        .end = method.start};
    if (method.body.end && text_find(place.text, head, " synchronized ").end)
        return (struct place){.text = place.text,
                              .offset = text_skip(place.text, method.body.start + 1)};
    return (struct place){0};
}

static const char *describe_wait(struct trail *trail, const struct wait_link *link)
{
    const char *holder = link->holder
                             ? trail_format(trail, ", which \"%s\" %s", link->holder,
                                            link->holder_has_ended ? "held when it ended" : "held")
                             : "";
    switch (link->kind) {
    case LINK_MONITOR:
        return trail_format(trail, "for the monitor of %s%s", link->subject ?: "an object", holder);
    case LINK_LOCK:
        return trail_format(trail, "for a lock%s", holder);
    case LINK_JOIN:
        return trail_format(trail, "for \"%s\" to end", link->holder ?: "a thread");
    case LINK_CLASS:
        return "for another thread to initialise a class";
    default:
        if (ender_of(link))
            return trail_format(trail, "for %s", ender_of(link)->what);
        return link->call ? trail_format(trail, "in `%s`", short_call(link)) : "in a library";
    }
}

static const char *describe_link(struct trail *trail, const struct wait_link *link,
                                 const char *where)
{
    if (link->kind == LINK_BUSY)
        return trail_format(trail, "\"%s\" was still running %s", link->thread, where);
    if (link->kind == LINK_SLEEP)
        return trail_format(trail, "\"%s\" was sleeping %s", link->thread, where);
    return trail_format(trail, "\"%s\" waited %s %s", link->thread, where,
                        describe_wait(trail, link));
}

// Gives the call in which the link's thread waits, or 0.
static uint32_t find_waiting_call(const struct trail *trail, const struct wait_link *link)
{
    const char *method = link->call ? strrchr(link->call, '.') : NULL;
    for (uint32_t number = trail->end; method && number-- > 1;)
        if (trail->flow.operations[number].kind == FLOW_CALL &&
            text_is(trail_method_of(trail, number), method + 1) &&
            trail_task_of(trail, number) == link->task)
            return number;
    return 0;
}

// A lock may have been taken in a call that has returned, so only a flow can tell where.
static uint32_t find_locking(struct trail *trail, const struct wait_link *waiter)
{
    uint32_t waiting = trail_load_flow(trail) ? find_waiting_call(trail, waiter) : 0, found = 0;
    if (!waiting)
        return 0;
    operation_list lockings = trail_runs_named(trail, " lock lockInterruptibly tryLock ");
    ARRAY_EACH (locking, &lockings) {
        const char *thread = trail_thread_of(trail, *locking);
        bool is_holder = thread ? text_is(thread, trail_format(trail, "\"%s\"", waiter->holder))
                                : waiter->holder_has_ended;
        if (is_holder && trail_holder_of(trail, *locking) == trail_holder_of(trail, waiting))
            found = *locking;
    }
    ARRAY_FREE(&lockings);
    return found;
}

// The text says which `synchronized` a thread is in, but not on which object. So with several, the
// innermost is a guess.
static void add_monitor_taking(struct trail *trail, const struct wait_link *holder)
{
    struct place taking = {0};
    size_t count = 0;
    ARRAY_EACH (caller, &holder->callers) {
        struct place place = synchronized_around(trail_place(trail, *caller));
        bool is_awaited =
            holder->kind == LINK_MONITOR && !holder->call && caller == holder->callers.items;
        for (; place.text; is_awaited = false) {
            if (!is_awaited && !count++)
                taking = place;
            size_t before = text_skip_back(place.text, place.offset);
            struct place outer = synchronized_around(
                (struct place){.text = place.text, .offset = before - (before > 0)});
            place = outer.offset < place.offset ? outer : (struct place){0};
        }
    }
    struct chain_step *step =
        taking.text
            ? trail_add_line(trail, holder, taking,
                             trail_format(trail, "\"%s\" took that monitor here", holder->thread))
            : NULL;
    if (step)
        step->is_guess = count > 1;
}

static void add_taking(struct trail *trail, const struct wait_link *waiter,
                       const struct wait_link *holder)
{
    if (waiter->kind == LINK_MONITOR && holder)
        add_monitor_taking(trail, holder);
    uint32_t locking =
        waiter->kind == LINK_LOCK && waiter->holder ? find_locking(trail, waiter) : 0;
    if (!locking)
        return;
    trail->since = locking;
    trail->subject = trail_holder_of(trail, locking);
    finding_add_step(trail, locking,
                     trail_format(trail, "\"%s\" took that lock here", waiter->holder));
}

static void explain_deadlock(struct trail *trail)
{
    const struct waiting *waiting = &trail->waiting;
    const char *sentence = "It is a deadlock:";
    for (size_t i = 0; i < waiting->links.count; i++) {
        const struct wait_link *link = &waiting->links.items[i];
        const char *where =
            trail_format(trail, "at %s", trail_where(trail, trail_place(trail, link->location)));
        sentence = trail_format(trail, "%s%s %s", sentence,
                                !i                              ? ""
                                : i + 1 == waiting->links.count ? ", and"
                                                                : ",",
                                describe_link(trail, link, where));
    }
    trail_add_sentence(trail, trail_format(trail, "%s.", sentence));
    trail_blame_last(trail, "deadlock");
}

// Counts the calls that have been made on the subject, and gives the last.
static uint32_t last_ending(struct trail *trail, const struct ender *ender, uint32_t waiting,
                            size_t *count)
{
    operation_list runs = trail_runs_named(trail, ender->names);
    uint32_t last = 0;
    ARRAY_EACH (run, &runs) {
        if (*run == waiting || trail_holder_of(trail, *run) != trail->subject)
            continue;
        last = *run;
        ++*count;
    }
    ARRAY_FREE(&runs);
    return last;
}

// Another thread that is stuck in the user's code may be what the subject needs, as when a task
// waits for one that is queued behind it.
static struct finding find_stuck_thread(struct trail *trail, uint32_t waiting)
{
    ARRAY_EACH (thread, &trail->waiting.threads) {
        uint32_t last = trail->end;
        while (--last > trail->since &&
               (trail_task_of(trail, last) != thread->task || !trail_place_of(trail, last).text))
            continue;
        if (last <= trail->since || thread->task == trail_task_of(trail, waiting) ||
            trail->flow.operations[last].kind != FLOW_CALL)
            continue;
        struct finding finding = {.merit = FOUND_DELAY, .is_guess = true};
        finding.reason = trail_format(trail, "\"%s\" had not got past `%s` at %s", thread->name,
                                      trail_method_of(trail, last), trail_where_ran(trail, last));
        finding_note(&finding, last,
                     trail_format(trail, "\"%s\" had not got past here", thread->name));
        return finding;
    }
    return (struct finding){0};
}

static struct finding tell_endings(struct trail *trail, const struct ender *ender, uint32_t waiting)
{
    size_t count = 0;
    uint32_t last = last_ending(trail, ender, waiting, &count);
    const char *name = trail_method_of(trail, last);
    if (!last)
        return (struct finding){0};
    if (last < waiting && (strstr(ender->names, " notify ") || strstr(ender->names, " signal "))) {
        struct finding finding = {.merit = FOUND_MISTAKE, .pattern = "missed-signal"};
        finding.reason = trail_format(trail, "the last `%s`, at %s, came before the wait began",
                                      name, trail_where_ran(trail, last));
        finding_note(&finding, last,
                     trail_format(trail, "`%s` was called here, before the wait began", name));
        return finding;
    }
    struct finding finding = {.merit = FOUND_SILENCE};
    const char *times = count == 1 ? "once" : trail_format(trail, "%zu times", count);
    finding.reason = trail_format(trail, "`%s` was called on it only %s, last at %s", name, times,
                                  trail_where_ran(trail, last));
    finding_note(&finding, last,
                 trail_format(trail, "`%s` was last called here, %s in all", name, times));
    return finding;
}

static void explain_subject(struct trail *trail, const struct wait_link *link)
{
    const struct ender *ender = ender_of(link);
    uint32_t waiting = find_waiting_call(trail, link);
    trail->subject = waiting ? trail_holder_of(trail, waiting) : 0;
    trail->since = trail->subject ? trail->graph.births[trail->subject] : 0;
    struct finding best = handoffs_find_unanswered(trail);
    if (ender && trail->subject) {
        finding_prefer(&best, tell_endings(trail, ender, waiting));
        finding_prefer(&best, misses_explain_named(trail, ender->names));
    } else if (link->kind == LINK_SYSTEM_CALL && !best.merit) {
        best = misses_explain_named(trail, " write println flush ");
        best.is_guess = true;
    }
    if (best.merit <= FOUND_SILENCE && waiting)
        finding_prefer(&best, find_stuck_thread(trail, waiting));
    bool is_made =
        ender && trail->since && trail->flow.operations[trail->since].kind != FLOW_PARAMETER;

    // Nothing passed a `countDown` by, so the latch may have started too high.
    if (is_made && best.merit <= FOUND_SILENCE && strstr(ender->names, " countDown ")) {
        best.merit = FOUND_SILENCE;
        best.reason = best.reason ?: "it was not counted down to zero";
        finding_note(&best, trail->since, "its count was set here");
    } else if (is_made) {
        finding_add_step(trail, trail->since, "what it waited on was made here");
    }
    best.awaits_peer = !ender && best.merit < FOUND_SKIP;
    finding_tell(trail, best, ender ? ender->deed : "answered");
}

static void explain_last(struct trail *trail, const struct wait_link *last,
                         const struct wait_link *before)
{
    bool keeps_lock =
        last->holder_has_ended || (before && before->kind == LINK_LOCK && !last->point.process);
    if (keeps_lock && trail->subject) {
        finding_tell(trail, misses_explain_named(trail, " unlock "), "released it");
        return;
    }
    if (last->kind == LINK_BUSY) {
        if (!loops_explain_busy(trail, last))
            trail_lose(trail, "no loop of the user's is around the code that was running");
        return;
    }
    if (last->kind == LINK_SLEEP) {
        if (!loops_explain_polling(trail, last))
            trail_blame_last(trail, "timer");
        return;
    }
    if (!last->point.process)
        trail_lose(trail,
                   trail_format(trail, "\"%s\" was running none of the user's code", last->thread));
    else if (trail_load_flow(trail))
        explain_subject(trail, last);
}

void threads_explain(struct trail *trail)
{
    const struct wait_link *links = trail->waiting.links.items;
    size_t count = trail->waiting.links.count, cycle = trail->waiting.cycle;
    for (size_t i = 0; i < count; i++) {
        trail_add_link(trail, &links[i], describe_link(trail, &links[i], "here"));
        const struct wait_link *holder = i + 1 < count ? &links[i + 1]
                                         : cycle       ? &links[cycle - 1]
                                                       : NULL;
        add_taking(trail, &links[i], holder);
    }
    if (cycle) {
        explain_deadlock(trail);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct place place = trail_place(trail, links[i].location);
        if (place.text && (!i || i + 1 == count))
            trail_add_sentence(
                trail, trail_format(
                           trail, "%s.",
                           describe_link(trail, &links[i],
                                         trail_format(trail, "at %s", trail_where(trail, place)))));
    }
    explain_last(trail, &links[count - 1], count > 1 ? &links[count - 2] : NULL);
}
