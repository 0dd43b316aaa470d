#include "replayer/jvm/search/stacks.h"

#include "replayer/jvm/search/moves.h"

#include <stdlib.h>

enum { MOST_THREADS = 1 << 17, MOST_ITEMS = 1 << 16 };

static void take_thread(struct jvm_stacks *stacks, struct message response, const void *data)
{
    struct jvm_thread thread = {.number = (int)(response.thread & INT32_MAX)};
    size_t skipped = sizeof thread.status;
    if (stacks->threads.count == MOST_THREADS ||
        (stacks->threads.count &&
         stacks->threads.items[stacks->threads.count - 1].number >= thread.number))
        return;
    memcpy(&thread.status, data, skipped);
    thread.name = copy_text(jvm_response_text(response, data, skipped, 0));
    thread.state = copy_text(jvm_response_text(response, data, skipped, 1));
    thread.awaited = copy_text(jvm_response_text(response, data, skipped, 2));
    ARRAY_PUSH(&stacks->threads, thread);
}

static void take_response(void *context, struct message response, const void *data)
{
    struct jvm_stacks *stacks = context;
    if (response.type == JVM_RESPONSE_THREAD)
        take_thread(stacks, response, data);
    if (response.type == JVM_RESPONSE_UNLISTED)
        stacks->unlisted = (int)(response.instances.count & INT32_MAX);
    if (!stacks->threads.count)
        return;
    struct jvm_thread *thread = &stacks->threads.items[stacks->threads.count - 1];
    const char *first = jvm_response_text(response, data, 0, 0),
               *second = jvm_response_text(response, data, 0, 1);
    if (response.type == JVM_RESPONSE_HOLDER && thread->holders.count < MOST_ITEMS) {
        ARRAY_PUSH(&thread->holders,
                   (struct jvm_holder){.thread = (int)(response.holder.thread & INT32_MAX),
                                       .name = copy_text(first),
                                       .has_ended = response.holder.has_ended != 0});
    } else if (response.type == JVM_RESPONSE_LOCK && thread->holds.count < MOST_ITEMS) {
        ARRAY_PUSH(&thread->holds, copy_text(first));
    } else if (response.type == JVM_RESPONSE_FRAME && thread->frames.count < MOST_ITEMS) {
        ARRAY_PUSH(&thread->frames, (struct jvm_frame){.function = copy_text(first),
                                                       .source = copy_text(second),
                                                       .line = (int)(response.line & 0xffff)});
    } else if (response.type == JVM_RESPONSE_VARIABLE && thread->frames.count) {
        struct jvm_frame *frame = &thread->frames.items[thread->frames.count - 1];
        if (frame->variables.count < MOST_ITEMS)
            ARRAY_PUSH(&frame->variables,
                       (struct jvm_variable){.name = copy_text(first), .value = copy_text(second)});
    }
}

static int compare_with_thread(const void *number, const void *thread)
{
    return *(const int *)number - ((const struct jvm_thread *)thread)->number;
}

struct jvm_thread *jvm_stacks_find(const struct jvm_stacks *stacks, int number)
{
    if (!stacks->threads.count)
        return NULL;
    return bsearch(&number, stacks->threads.items, stacks->threads.count,
                   sizeof *stacks->threads.items, compare_with_thread);
}

// A wait that will time out is no part of a deadlock.
static struct jvm_thread *blocker_of(const struct jvm_stacks *stacks,
                                     const struct jvm_thread *thread, size_t index)
{
    return thread->status.has_time_limit
               ? NULL
               : jvm_stacks_find(stacks, thread->holders.items[index].thread);
}

// One thread's state in Tarjan's search for strongly connected components.
struct visit {
    size_t order, lowest; // from 1
    size_t next_holder;
    bool is_pending, waits_for_itself;
};

struct cycle_search {
    struct jvm_stacks *stacks;
    struct visit *visits;
    ARRAY(size_t) path, pending;
    size_t visited;
};

static void begin_visit(struct cycle_search *search, size_t index)
{
    search->visited++;
    search->visits[index] =
        (struct visit){.order = search->visited, .lowest = search->visited, .is_pending = true};
    ARRAY_PUSH(&search->path, index);
    ARRAY_PUSH(&search->pending, index);
}

static void take_component(struct cycle_search *search, size_t root)
{
    bool is_cycle = search->pending.items[search->pending.count - 1] != root ||
                    search->visits[root].waits_for_itself;
    search->stacks->deadlocks += is_cycle;
    while (search->visits[root].is_pending) {
        size_t member = search->pending.items[--search->pending.count];
        search->visits[member].is_pending = false;
        search->stacks->threads.items[member].deadlock = is_cycle ? search->stacks->deadlocks : 0;
    }
}

static void advance(struct cycle_search *search)
{
    size_t index = search->path.items[search->path.count - 1];
    struct visit *visit = &search->visits[index];
    const struct jvm_thread *thread = &search->stacks->threads.items[index];
    if (visit->next_holder == thread->holders.count) {
        search->path.count--;
        if (visit->lowest == visit->order)
            take_component(search, index);
        return;
    }
    const struct jvm_thread *blocker = blocker_of(search->stacks, thread, visit->next_holder);
    size_t other = blocker ? (size_t)(blocker - search->stacks->threads.items) : 0;
    if (blocker && !search->visits[other].order) {
        begin_visit(search, other); // This holder is looked at again afterwards.
        return;
    }
    visit->next_holder++;
    visit->waits_for_itself |= blocker == thread;
    if (blocker && search->visits[other].is_pending && search->visits[other].lowest < visit->lowest)
        visit->lowest = search->visits[other].lowest;
}

// A writer waits for all readers, so the cycles of one deadlock may share threads.
static void find_deadlocks(struct jvm_stacks *stacks)
{
    struct cycle_search search = {
        .stacks = stacks, .visits = allocate((stacks->threads.count + 1) * sizeof *search.visits)};
    for (size_t i = 0; i < stacks->threads.count; i++) {
        if (!search.visits[i].order)
            begin_visit(&search, i);
        while (search.path.count)
            advance(&search);
    }
    free(search.visits);
    free(search.path.items);
    free(search.pending.items);
}

bool jvm_stacks_read(struct replica *copy, enum stack_detail detail, struct jvm_stacks *stacks,
                     struct error *error)
{
    *stacks = (struct jvm_stacks){0};
    if (!jvm_find_frame(copy, 0, 0, &stacks->running, error) ||
        !jvm_request(copy, (struct message){.type = JVM_REQUEST_STACK, .inspect.detail = detail},
                     NULL, (struct observer){.handle = take_response, .context = stacks}, error))
        return false;
    find_deadlocks(stacks);
    return true;
}

static void frame_free(struct jvm_frame *frame)
{
    ARRAY_EACH (variable, &frame->variables) {
        free(variable->name);
        free(variable->value);
    }
    free(frame->variables.items);
    free(frame->function);
    free(frame->source);
}

void jvm_stacks_free(struct jvm_stacks *stacks)
{
    ARRAY_EACH (thread, &stacks->threads) {
        ARRAY_EACH (frame, &thread->frames)
            frame_free(frame);
        ARRAY_EACH (holder, &thread->holders)
            free(holder->name);
        free(thread->frames.items);
        free(thread->holders.items);
        text_list_free(&thread->holds);
        free(thread->name);
        free(thread->state);
        free(thread->awaited);
    }
    free(stacks->threads.items);
}

static void append(char **text, char *more)
{
    char *longer = format_text("%s%s", *text, more);
    free(*text);
    free(more);
    *text = longer;
}

static void append_holders(char **text, const char *before, const struct jvm_thread *thread)
{
    enum { MOST_NAMED = 8 };
    for (size_t i = 0; i < thread->holders.count && i < MOST_NAMED; i++) {
        const struct jvm_holder *holder = &thread->holders.items[i];
        append(text, format_text("%s\"%s\"%s", i ? " and " : before, holder->name,
                                 holder->has_ended ? " (which has ended)" : ""));
    }
    if (thread->holders.count > MOST_NAMED)
        append(text, format_text(" and %zu more", thread->holders.count - MOST_NAMED));
}

char *jvm_describe_wait(const struct jvm_thread *thread)
{
    static const char *const openings[WAIT_KINDS] = {
        [WAIT_MONITOR] = "on ",
        [WAIT_LOCK] = "on ",
        [WAIT_NOTIFICATION] = "for a notification on ",
        [WAIT_BLOCKER] = "on ",
        [WAIT_CALL] = "in the system call ",
    };
    enum jvm_wait wait = thread->status.wait;
    if (wait == WAIT_CLASS)
        return copy_text("for another thread to initialise a class");
    if (!wait || !*thread->awaited)
        return NULL;
    char *text = wait == WAIT_THREAD ? copy_text("for the end of")
                                     : format_text("%s%s", openings[wait], thread->awaited);
    append_holders(&text, wait == WAIT_THREAD ? " " : ", which is held by ", thread);
    return text;
}

char *jvm_describe_deadlock(const struct jvm_stacks *stacks, int deadlock)
{
    char *text = copy_text("Found one Java-level deadlock:");
    ARRAY_EACH (thread, &stacks->threads) {
        if (thread->deadlock != deadlock)
            continue;
        append(&text, format_text("\n\"%s\":\n  waiting ", thread->name));
        if (thread->status.wait == WAIT_THREAD) {
            append_holders(&text, "for the end of ", thread);
            continue;
        }
        const char *what =
            thread->status.wait == WAIT_MONITOR ? "to lock monitor" : "for ownable synchronizer";
        append(&text, format_text("%s %s", what, thread->awaited));
        append_holders(&text, ",\n  which is held by ", thread);
    }
    return text;
}
