// Follows a thread that did not go on to the thread that it waited for, and so on.
#include "replayer/queries/waiting.h"

#include "replayer/jvm/queries/queries.h"
#include "replayer/jvm/search/moves.h"
#include "replayer/jvm/target/target.h"

// A thread that is woken makes few events before it throws.
enum { MOST_EVENTS_TO_THROW = 8 };

struct thread_search {
    const struct query_scope *scope;
    struct jvm_target *jvm;
    struct jvm_point at; // that the stacks are of
    struct jvm_stacks stacks;
};

static bool read_stacks(struct thread_search *search, struct jvm_point at, struct error *error)
{
    jvm_stacks_free(&search->stacks);
    search->stacks = (struct jvm_stacks){0};
    search->at = at;
    struct replica *copy = history_visit(search->jvm->history, at, error);
    bool fine = copy && jvm_stacks_read(copy, STACK_WITH_LOCKS, &search->stacks, error);
    replica_free(copy);
    return fine;
}

static const struct jvm_thread *thread_with_tid(const struct jvm_stacks *stacks, int64_t tid)
{
    ARRAY_EACH (thread, &stacks->threads)
        if (thread->status.tid == tid)
            return thread;
    return NULL;
}

static bool is_any(void *context, const struct candidate_stop *candidate)
{
    (void)context, (void)candidate;
    return true;
}

// Every runner ends a test that has timed out by interrupting it.
static bool go_to_interrupt(struct thread_search *search, uint64_t until, struct error *error)
{
    uint64_t key = make_key(KEY_BYTECODE, id_of_text("Ljava/lang/Thread;", 0),
                            id_of_method("interrupt", "()V"), 0);
    struct jvm_search wanted = {
        .from = search->at, .latest = until, .keys = {.items = &key, .count = 1}, .stops = is_any};
    struct jvm_hit found;
    if (!jvm_search_keys(search->jvm->history, wanted, &found, error))
        return false;
    return !found.point.event || read_stacks(search, found.point, error);
}

static bool is_running(const struct jvm_thread *thread)
{
    return text_is(thread->state, "running");
}

// Only the end of a run says which system call a thread has come to, so a native method counts too.
static enum link_kind kind_of(const struct jvm_thread *thread)
{
    static const enum link_kind kinds[WAIT_KINDS] = {
        [WAIT_MONITOR] = LINK_MONITOR,
        [WAIT_LOCK] = LINK_LOCK,
        [WAIT_NOTIFICATION] = LINK_NOTIFICATION,
        [WAIT_THREAD] = LINK_JOIN,
        [WAIT_BLOCKER] = LINK_PARKED,
        [WAIT_CALL] = LINK_SYSTEM_CALL,
        [WAIT_CLASS] = LINK_CLASS,
    };
    const struct jvm_frame *top = thread->frames.items;
    if (thread->status.wait)
        return kinds[thread->status.wait];
    if (!is_running(thread))
        return text_is(thread->state, "sleeping") ? LINK_SLEEP : LINK_PARKED;
    bool is_in_io = top && (starts_with(top->function, "sun.nio.ch.") ||
                            starts_with(top->function, "java.io.FileInputStream."));
    return is_in_io ? LINK_SYSTEM_CALL : LINK_BUSY;
}

// The failure is at the throw with which the wait has ended.
static bool go_before_throw(struct thread_search *search, int64_t tid, struct error *error)
{
    struct jvm_point thrown = search->at;
    uint64_t start = history_start(search->jvm->history);
    for (uint64_t back = 1; back <= MOST_EVENTS_TO_THROW && thrown.event > start + back;
         back *= 2) {
        if (!read_stacks(search, (struct jvm_point){.event = thrown.event - back}, error))
            return false;
        const struct jvm_thread *thread = thread_with_tid(&search->stacks, tid);
        if (!thread || kind_of(thread) != LINK_BUSY)
            return true;
    }
    return read_stacks(search, thrown, error);
}

static bool is_in_thread(void *context, const struct candidate_stop *candidate)
{
    return candidate->hit.meets_probe && candidate->hit.tid == *(const int64_t *)context;
}

static bool find_line(struct jvm_target *jvm, struct probe probe, int64_t tid,
                      struct jvm_point before, struct point *point, struct error *error)
{
    struct jvm_search wanted = {.from = before,
                                .backwards = true,
                                .probes = {.items = &probe, .count = 1},
                                .stops = is_in_thread,
                                .context = &tid};
    struct jvm_hit found;
    *point = (struct point){0};
    if (!jvm_search_keys(jvm->history, wanted, &found, error))
        return false;
    if (found.point.event)
        *point = point_from_jvm(jvm->base.process->id, found.point);
    return true;
}

bool jvm_query_find_line(struct target *target, const struct line_search *search,
                         struct point *point, struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    const struct jvm_source *source = jvm_source_of(jvm, search->source.code->script, error);
    return source && find_line(jvm, (struct probe){.file = source->path, .line = search->line + 1},
                               (int64_t)search->task, point_to_jvm(search->before), point, error);
}

static char *copy_unless_empty(const char *text)
{
    return *text ? copy_text(text) : NULL;
}

static void add_callers(const struct thread_search *search, const struct jvm_thread *thread,
                        struct wait_link *link)
{
    ARRAY_EACH (frame, &thread->frames)
        if (frame->line > 0 && jvm_sources_find(&search->scope->recorded, frame->source))
            ARRAY_PUSH(&link->callers,
                       jvm_location(jvm_source_at(search->jvm, frame->source), frame->line));
}

static bool add_link(const struct thread_search *search, const struct jvm_thread *thread,
                     struct waiting *waiting, struct error *error)
{
    struct wait_link link = {.kind = kind_of(thread),
                             .task = (uint64_t)thread->status.tid,
                             .thread = copy_text(thread->name),
                             .subject = copy_unless_empty(thread->awaited)};
    if (thread->holders.count) {
        link.holder = copy_text(thread->holders.items->name);
        link.holder_has_ended = thread->holders.items->has_ended;
        link.others = thread->holders.count - 1;
    }
    add_callers(search, thread, &link);
    const struct jvm_frame *own = jvm_query_users_frame(search->scope, thread);
    bool is_on_top = own == thread->frames.items, fine = true;
    if (own) {
        link.location = jvm_location(jvm_source_at(search->jvm, own->source), own->line);
        link.call = is_on_top ? NULL : copy_text(own[-1].function);
    }

    // A search would stop at each turn of a hot loop.
    struct jvm_point here = {.event = search->at.event, .ordinal = (uint64_t)thread->number};
    if (own && is_on_top && !thread->status.is_unmounted)
        link.point = point_from_jvm(search->jvm->base.process->id, here);
    else if (own)
        fine = find_line(search->jvm, (struct probe){.file = own->source, .line = own->line},
                         thread->status.tid, search->at, &link.point, error);
    ARRAY_PUSH(&waiting->links, link);
    return fine;
}

static size_t number_of_link(const struct waiting *waiting, const struct jvm_thread *thread)
{
    for (size_t i = 0; i < waiting->links.count; i++)
        if (waiting->links.items[i].task == (uint64_t)thread->status.tid)
            return i + 1;
    return 0;
}

// Of several readers that hold a lock, one in a deadlock matters most.
static const struct jvm_thread *holder_of(const struct jvm_stacks *stacks,
                                          const struct jvm_thread *thread)
{
    const struct jvm_thread *found = NULL;
    ARRAY_EACH (holder, &thread->holders) {
        const struct jvm_thread *each = jvm_stacks_find(stacks, holder->thread);
        if (each && (!found || each->deadlock))
            found = each;
    }
    return found;
}

static bool follow(const struct thread_search *search, const struct jvm_thread *thread,
                   struct waiting *waiting, struct error *error)
{
    while (thread && !waiting->cycle && waiting->links.count < WAITING_MOST_LINKS) {
        if (!add_link(search, thread, waiting, error))
            return false;
        thread = holder_of(&search->stacks, thread);
        if (!thread)
            break;
        struct wait_link *link = &waiting->links.items[waiting->links.count - 1];
        free(link->holder);
        link->holder = copy_text(thread->name);
        waiting->cycle = number_of_link(waiting, thread);
    }
    return true;
}

static bool find_wait(struct thread_search *search, const struct waiting_options *options,
                      int64_t *tid, struct error *error)
{
    struct jvm_point failure = point_to_jvm(options->failure);
    if (!read_stacks(search, failure, error))
        return false;
    const struct jvm_thread *named =
        failure.key ? NULL : jvm_stacks_find(&search->stacks, (int)failure.ordinal);
    *tid = named ? named->status.tid : search->stacks.running.tid;
    if (!failure.key)
        return true;
    if (kind_of_key(failure.key) == KEY_THROW)
        return go_before_throw(search, *tid, error);
    return options->until == END_OF_TIME || go_to_interrupt(search, options->until, error);
}

bool jvm_query_waiting(const struct query_scope *scope, struct target *target,
                       const struct waiting_options *options, struct waiting *waiting,
                       struct error *error)
{
    struct thread_search search = {.scope = scope, .jvm = jvm_target_of(target)};
    int64_t tid;
    bool fine = find_wait(&search, options, &tid, error) &&
                follow(&search, thread_with_tid(&search.stacks, tid), waiting, error);
    ARRAY_EACH (thread, &search.stacks.threads)
        ARRAY_PUSH(&waiting->threads, (struct waiting_thread){.task = (uint64_t)thread->status.tid,
                                                              .name = copy_text(thread->name)});
    struct jvm_point failure = point_to_jvm(options->failure);
    struct jvm_point end = kind_of_key(failure.key) == KEY_THROW ? failure : search.at;
    waiting->until = point_from_jvm(target->process->id, end);
    waiting->last_event = end.event;
    jvm_stacks_free(&search.stacks);
    return fine;
}
