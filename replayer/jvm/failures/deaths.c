// Finds where a JVM was when a signal, a fault, a full heap or the time limit ended it.
#include "recorder/launcher/endings.h"
#include "recorder/syscalls/kinds.h"
#include "replayer/jvm/failures/activity.h"
#include "replayer/jvm/failures/origins.h"
#include "replayer/jvm/failures/search.h"
#include "replayer/jvm/search/moves.h"
#include "replayer/run/tests.h"

#include <stdlib.h>

enum { MAIN_THREAD = 1 };

struct death {
    struct process_search search;
    struct thread_ending last_turn, fatal; // as the recording has noted them
    struct jvm_activity activity;
    struct jvm_replay replay;
    struct test_log tests;

    uint64_t event;
    enum jvm_end end;
    struct jvm_stacks stacks;
};

// How well a thread explains why the JVM did not end by itself, from worst to best.
enum relevance {
    IS_DAEMON,
    KEEPS_JVM_ALIVE,
    IS_IN_USERS_CODE, // and keeps it alive
    IS_MAIN,
    IS_IN_TEST,
    IS_BUSY,
    IS_BUSY_FOR_LEADER, // it is the main thread or a test's, or one of those waits for it
    IS_DEADLOCKED,
    IS_DEADLOCKED_LEADER,
};

// Gives the user's innermost frame, or else the first outside the JDK, or else NULL.
static const struct jvm_frame *users_frame(const struct death *death,
                                           const struct jvm_thread *thread)
{
    ARRAY_EACH (frame, &thread->frames)
        if (jvm_sources_find(&death->replay.recorded, frame->source) &&
            !jvm_frame_is_native(frame, thread->frames.items))
            return frame;
    ARRAY_EACH (frame, &thread->frames)
        if (*frame->source && !jvm_is_jdk_class(frame->function))
            return frame;
    return NULL;
}

// Gives the start of the innermost test that is under way on that thread, or NULL.
static const struct mark *test_of(const struct death *death, const struct jvm_thread *thread)
{
    const struct mark *found = NULL;
    ARRAY_EACH (attempt, &death->tests.attempts)
        if (attempt->start->process == death->search.process->id &&
            attempt->start->thread == thread->number && attempt->start->event < death->event &&
            (!attempt->end || attempt->end->event >= death->event))
            found = attempt->start;
    return found;
}

// Once main() has returned, that thread only waits for the others.
static bool is_launcher(const struct jvm_thread *thread)
{
    return thread->number == MAIN_THREAD && !strcmp(thread->name, "DestroyJavaVM");
}

static enum relevance relevance_if_idle(const struct death *death, const struct jvm_thread *thread)
{
    if (test_of(death, thread))
        return IS_IN_TEST;
    if (thread->status.is_daemon || is_launcher(thread))
        return IS_DAEMON;
    if (thread->number == MAIN_THREAD)
        return IS_MAIN;
    return users_frame(death, thread) ? IS_IN_USERS_CODE : KEEPS_JVM_ALIVE;
}

// Gives the thread at the end of a chain in which each waits for the next.
static const struct jvm_thread *awaited_in_the_end(const struct jvm_stacks *stacks,
                                                   const struct jvm_thread *thread)
{
    for (size_t left = stacks->threads.count; left && thread->holders.count && !thread->deadlock;
         left--) {
        const struct jvm_thread *next = jvm_stacks_find(stacks, thread->holders.items->thread);
        if (!next)
            break;
        thread = next;
    }
    return thread;
}

// Gives each thread's relevance, in an array that the caller frees.
static enum relevance *rank_threads(const struct death *death)
{
    const struct jvm_stacks *stacks = &death->stacks;
    enum relevance *relevances = allocate((stacks->threads.count + 1) * sizeof *relevances);
    bool *is_for_leader = allocate(stacks->threads.count + 1);
    for (size_t i = 0; i < stacks->threads.count; i++) {
        const struct jvm_thread *thread = &stacks->threads.items[i];
        relevances[i] = relevance_if_idle(death, thread);
        if (relevances[i] >= IS_MAIN)
            is_for_leader[awaited_in_the_end(stacks, thread) - stacks->threads.items] = true;
    }
    for (size_t i = 0; i < stacks->threads.count; i++) {
        const struct jvm_thread *thread = &stacks->threads.items[i];
        if (thread->deadlock)
            relevances[i] = is_for_leader[i] ? IS_DEADLOCKED_LEADER : IS_DEADLOCKED;
        else if (jvm_was_busy(&death->activity, thread))
            relevances[i] = is_for_leader[i] ? IS_BUSY_FOR_LEADER : IS_BUSY;
    }
    free(is_for_leader);
    return relevances;
}

struct choice {
    const struct jvm_thread *thread; // or NULL
    enum relevance relevance;
    bool is_guess;
};

// A tie makes the choice a guess, except among the threads of a deadlock, which are all right.
static struct choice choose_thread(const struct death *death)
{
    enum relevance *relevances = rank_threads(death);
    struct choice best = {0};
    for (size_t i = 0; i < death->stacks.threads.count; i++) {
        const struct jvm_thread *thread = &death->stacks.threads.items[i];
        if (!thread->frames.count)
            continue;
        if (!best.thread || relevances[i] > best.relevance)
            best = (struct choice){.thread = thread, .relevance = relevances[i]};
        else if (relevances[i] == best.relevance)
            best.is_guess |= best.relevance < IS_DEADLOCKED;
    }
    free(relevances);
    return best;
}

static void describe_thread(const struct death *death, const struct jvm_thread *thread,
                            struct failure *failure)
{
    const struct jvm_frame *own = users_frame(death, thread), *call = thread->frames.items;
    for (const struct jvm_frame *frame = call; own && frame < own; frame++)
        if (*frame->source)
            call = frame;
    char *wait = jvm_describe_wait(thread);
    FAILURE_APPEND(failure, "\n\"%s\" was in %s, %s%s%s", thread->name, call->function,
                   thread->state, wait ? " " : "", wait ?: "");
    free(wait);
}

// A debugger cannot be in a virtual thread that no thread carries.
static void set_point_and_location(const struct death *death, const struct jvm_thread *thread,
                                   struct failure *failure)
{
    bool has_focus = thread && !thread->status.is_unmounted;
    struct jvm_point point = {.event = death->event,
                              .ordinal = has_focus ? (uint64_t)thread->number : 0};
    replace_text(&failure->point, jvm_replay_point(&death->replay, point));
    const struct jvm_frame *frame = thread ? users_frame(death, thread) : NULL;
    const struct mark *test = thread ? test_of(death, thread) : NULL;
    if (frame) {
        replace_text(&failure->file, jvm_replay_file(&death->replay, frame->source));
        failure->line = frame->line;
    }
    if (test && !*failure->test)
        replace_text(&failure->test, copy_text(test->name));
}

static void place_stop(const struct death *death, struct ending *ending)
{
    struct failure *failure = &ending->failure;
    struct choice choice = choose_thread(death);
    bool is_busy = choice.relevance == IS_BUSY || choice.relevance == IS_BUSY_FOR_LEADER;
    set_point_and_location(death, choice.thread, failure);
    failure->guessed = choice.is_guess;
    ending->is_busy = is_busy && failure->kind == FAILURE_TIMEOUT;
    if (ending->is_busy)
        replace_text(&failure->message, failures_describe_timeout(reader_run(death->search.reader),
                                                                  failure->process, "computing"));
    ending->is_deadlocked = death->stacks.deadlocks && failure->kind == FAILURE_TIMEOUT;
    if (death->stacks.deadlocks)
        FAILURE_APPEND(failure, ", in a deadlock");
    for (int deadlock = 1; deadlock <= death->stacks.deadlocks; deadlock++) {
        char *text = jvm_describe_deadlock(&death->stacks, deadlock);
        FAILURE_APPEND(failure, "\n%s", text);
        free(text);
    }
    if (!choice.thread || choice.thread->deadlock)
        return;
    describe_thread(death, choice.thread, failure);
    const struct jvm_thread *last = awaited_in_the_end(&death->stacks, choice.thread);
    if (last != choice.thread && last->frames.count)
        describe_thread(death, last, failure);
    if (death->end == END_IN_LONG_STRETCH && choice.thread->number == death->stacks.running.thread)
        FAILURE_APPEND(failure, "\nThat code never gives way, so the recording cannot say how far "
                                "it had come. This is up to a second after its last event.");
}

static void describe_fatal(const struct death *death, struct failure *failure)
{
    if (death->fatal.cause != ENDING_FAULT) {
        replace_text(&failure->message, copy_text(endings_memory_text(death->fatal.cause)));
        return;
    }
    const char *stack =
        run_fact(reader_run(death->search.reader), failure->process, FACT_NATIVE_STACK)
            ?: "compiled Java code";
    replace_text(&failure->message,
                 format_text("crashed with SIG%s in %.*s", sigabbrev_np(death->fatal.signal) ?: "?",
                             (int)strcspn(stack, "\n"), stack));
}

static void place_fatal(const struct death *death, struct failure *failure)
{
    set_point_and_location(death, jvm_stacks_find(&death->stacks, death->fatal.thread), failure);
    failure->guessed = death->end != END_AS_NOTED;
    if (failure->guessed)
        FAILURE_APPEND(failure, "\nThe replay does not come to that. This is as far as it goes.");
}

// A replay's heap fills at another time, and it may diverge then. This finds an event before that.
static struct replica *visit_before_full_heap(struct death *death, struct error *error)
{
    struct history *history = death->replay.history;
    struct replica *copy = NULL;
    uint64_t last = death->fatal.event, start = history_start(history);
    for (uint64_t back = 1; !copy && last > start && back && back < last - start; back *= 2)
        copy = history_visit(history, (struct jvm_point){.event = last - back}, error);
    return copy;
}

static bool read_death(struct death *death, struct error *error)
{
    mark_list marks;
    if (!reader_load_marks(death->search.reader, &marks, error))
        return false;
    death->tests = test_log_make(reader_run(death->search.reader), marks);
    if (!jvm_replay_open(&death->replay, death->search, error))
        return false;
    uint64_t signal_event = death->fatal.cause ? 0 : death->activity.signal_event;
    struct jvm_point point = {.event = signal_event ?: END_OF_TIME};
    struct replica *copy = history_visit(death->replay.history, point, error);
    if (!copy && error->code != ERROR_KILLED && death->fatal.cause &&
        death->fatal.cause != ENDING_FAULT)
        copy = visit_before_full_heap(death, error);
    bool fine = copy && jvm_stacks_read(copy, STACK_WITH_LOCKS, &death->stacks, error);
    if (fine) {
        death->event = replica_status(copy).event;
        death->end = jvm_end_of(replica_status(copy));
    }
    replica_free(copy);
    return fine;
}

// System.exit() may be given a status that looks like a signal's.
static bool has_only_exited(const struct death *death, const struct failure *failure)
{
    return failure->kind == FAILURE_SIGNAL && death->search.process->complete &&
           death->search.process->rules >= RULES_WITH_JVM_INTERNALS && death->activity.has_exited &&
           !death->activity.signal_event && !death->last_turn.cause && !death->fatal.cause;
}

bool jvm_place_death(struct process_search search, ending_list *endings, struct error *error)
{
    const struct run *run = reader_run(search.reader);
    struct death death = {.search = search,
                          .last_turn = endings_find(run, search.process->id, 0),
                          .fatal = endings_find_fatal(run, search.process->id)};
    struct failure *failure = &endings->items->failure;
    bool fine = jvm_activity_read(search, death.last_turn.stretch_ms, &death.activity, error);
    if (fine && has_only_exited(&death, failure)) {
        free(death.activity.threads.items);
        failure->kind = FAILURE_EXIT;
        replace_text(&failure->message,
                     format_text("exited with status %d", search.process->status));
        return search.without_replay || jvm_place_exit(search, false, endings, error);
    }
    if (death.fatal.cause)
        describe_fatal(&death, failure);
    if (search.without_replay) {
        free(death.activity.threads.items);
        return fine;
    }
    fine = fine && read_death(&death, error);
    if (fine && death.fatal.cause)
        place_fatal(&death, failure);
    else if (fine)
        place_stop(&death, endings->items);
    jvm_stacks_free(&death.stacks);
    jvm_replay_close(&death.replay);
    test_log_free(&death.tests);
    free(death.activity.threads.items);
    return fine;
}
