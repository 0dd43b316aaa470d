// Finds where a Node process was when a signal, a fault, a full heap or the time limit ended it.
#include "recorder/launcher/endings.h"
#include "recorder/syscalls/kinds.h"
#include "replayer/node/failures/search.h"

#include <stdlib.h>
#include <string.h>

// Looking at a Worker takes a replay of the whole process.
enum { MOST_WORKERS_FOLLOWED = 8 };

// How well a thread explains why its process did not end by itself, from worst to best.
enum relevance { IS_IDLE, IS_IN_LIBRARY, IS_IN_USERS_CODE, IS_BUSY };

// A replay of one thread has found this.
struct finding {
    int thread;
    enum relevance relevance;
    bool guessed, is_allocator;
    char *point, *file; // or NULL
    int line;
};

struct reported_end {
    struct run_end end;
    bool has_come;
};

static void collect_end(void *context, struct message response, const void *data)
{
    struct reported_end *reported = context;
    if (response.type != RESPONSE_RUN_END)
        return;
    memcpy(&reported->end, data, sizeof reported->end);
    reported->has_come = true;
}

// A thread that comes to such a call may stay there for any time, so that is where it was.
static bool may_block(uint32_t kind)
{
    return ends_wait(kind) || kind == EVENT_LOCK || kind == EVENT_SYSTEM_CALL + SYS_read ||
           kind == EVENT_SYSTEM_CALL + SYS_openat || kind == EVENT_SYSTEM_CALL + SYS_futex ||
           kind == EVENT_SYSTEM_CALL + SYS_kill || kind == EVENT_SYSTEM_CALL + SYS_tgkill;
}

static bool find_thread(struct process_search search, int thread, struct finding *finding,
                        struct error *error)
{
    *finding = (struct finding){.thread = thread};
    struct cursor *cursor = node_open_for_search(search, thread, error);
    if (!cursor)
        return false;
    struct reported_end reported = {0};
    bool fine = cursor_await_end(cursor, error) || cursor_is_empty(cursor);
    fine = fine && node_first_pass_was_whole(cursor, error);
    cursor_take_events(cursor, (struct observer){.handle = collect_end, .context = &reported});

    struct thread_ending noted =
        endings_find(reader_run(search.reader), search.process->id, thread);
    struct position position;
    bool is_users = false;
    if (fine)
        fine = cursor_blame_end(cursor, reported.end, &position, &is_users, error)
                   ? node_describe_position(search, cursor, position, &finding->point,
                                            &finding->file, &finding->line, error)
                   : failures_can_skip("the end of a thread", error);
    cursor_close(cursor);

    finding->is_allocator = reported.end.how == RUN_END_ALLOCATOR;
    if (reported.end.depth) {
        finding->relevance = reported.end.how == RUN_END_BUSY ? IS_BUSY
                             : is_users                       ? IS_IN_USERS_CODE
                                                              : IS_IN_LIBRARY;
        finding->guessed = !reported.end.is_as_noted &&
                           (noted.cause != ENDING_UNKNOWN || !may_block(reported.end.next_event));
    } else {
        finding->guessed = !reported.has_come && noted.cause == ENDING_UNKNOWN && !thread;
    }
    return fine;
}

static void finding_free(struct finding *finding)
{
    free(finding->point);
    free(finding->file);
}

// The failure takes over the finding's texts.
static void apply(struct finding finding, struct failure *failure)
{
    if (!finding.point)
        return;
    replace_text(&failure->point, finding.point);
    if (finding.file) {
        replace_text(&failure->file, finding.file);
        failure->line = finding.line;
    }
    failure->guessed = finding.guessed;
    if (finding.is_allocator)
        FAILURE_APPEND(
            failure,
            "\nIt filled up by degrees. This is the code that had allocated most of late.");
    else if (finding.guessed && finding.relevance == IS_IDLE)
        FAILURE_APPEND(
            failure,
            "\nThe recording does not say where it ended. This is the last statement that is "
            "known to have run.");
    else if (finding.guessed)
        FAILURE_APPEND(
            failure,
            "\nThe recording does not say how far the thread had come after its last event. This "
            "is where it would have gone from there.");
    else if (finding.relevance == IS_IDLE)
        FAILURE_APPEND(
            failure,
            "\nNo JavaScript was running on that thread. This is the last statement that ran.");
}

static bool is_javascript_thread(const struct process *process, int thread)
{
    return !thread || node_worker_number(process, thread);
}

static void append_thread(struct failure *failure, const struct process *process, int thread)
{
    if (node_worker_number(process, thread))
        FAILURE_APPEND(failure, ", in Worker %zu", node_worker_number(process, thread));
    else if (thread)
        FAILURE_APPEND(failure, ", on a native thread");
}

// The program's own handler may have gone on to end the process in another way.
static void describe_fault(struct process_search search, const struct thread_ending *fault,
                           struct failure *failure)
{
    const char *signal = sigabbrev_np(fault->signal);
    if (signal && search.process->status != SIGNALLED + fault->signal)
        FAILURE_APPEND(failure, " after SIG%s", signal);
    const char *stack = run_fact(reader_run(search.reader), search.process->id, FACT_NATIVE_STACK);
    const char *frames = stack ? strchrnul(stack, '\n') : "";
    if (stack)
        FAILURE_APPEND(failure, " in %.*s", (int)(frames - stack), stack);
    append_thread(failure, search.process, fault->thread);
    for (const char *end; *frames; frames = end) {
        end = strchrnul(frames + 1, '\n');
        FAILURE_APPEND(failure, "\n    at %.*s", (int)(end - frames - 1), frames + 1);
    }
}

static bool place_at_origin(struct process_search search, const struct thread_ending *fatal,
                            struct failure *failure, struct error *error)
{
    struct cursor *cursor = node_open_for_search(search, fatal->origin_thread, error);
    if (!cursor)
        return false;
    struct position position;
    bool fine = cursor_blame_native_event(cursor, fatal->origin_event, &position, error)
                    ? node_describe_position(search, cursor, position, &failure->point,
                                             &failure->file, &failure->line, error)
                    : failures_can_skip("the start of a native job", error);
    if (failure->point && *failure->point)
        FAILURE_APPEND(failure, "\nThis is the call that started that work.");
    cursor_close(cursor);
    return fine;
}

// Says whether a fault is best shown where its job was started. That is so on a native thread, and
// in a job's completion, since neither has a JavaScript stack.
static bool has_origin(const struct process *process, const struct thread_ending *fatal)
{
    return fatal->origin_event && is_javascript_thread(process, fatal->origin_thread) &&
           (!is_javascript_thread(process, fatal->thread) ||
            (fatal->origin_thread == fatal->thread && !fatal->function_count &&
             !fatal->addon_call));
}

static bool place_fatal(struct process_search search, const struct thread_ending *fatal,
                        struct failure *failure, struct error *error)
{
    if (fatal->cause == ENDING_FAULT) {
        describe_fault(search, fatal, failure);
    } else {
        replace_text(&failure->message, copy_text(endings_memory_text(fatal->cause)));
        append_thread(failure, search.process, fatal->thread);
    }
    if (search.without_replay)
        return true;
    if (has_origin(search.process, fatal))
        return place_at_origin(search, fatal, failure, error);

    struct finding finding;
    bool is_own = is_javascript_thread(search.process, fatal->thread);
    bool fine = find_thread(search, is_own ? fatal->thread : 0, &finding, error);
    if (!is_own) {
        finding.guessed = false;
        finding.relevance = IS_IN_LIBRARY;
    }
    apply(finding, failure);
    if (!is_own) {
        failure->guessed = true;
        FAILURE_APPEND(failure,
                       "\nThat thread runs no JavaScript. This is where the main thread was.");
    }
    return fine;
}

static void add_ending(struct finding finding, struct process_search search,
                       const struct failure *model, ending_list *endings)
{
    struct ending ending = {
        .failure = {.process = model->process,
                    .kind = model->kind,
                    .test = copy_text(model->test),
                    .message = copy_text(model->message),
                    .point = copy_text(""),
                    .file = copy_text(model->file),
                    .line = model->line,
                    .test_file = copy_text(model->test_file),
                    .test_line = model->test_line},
        .is_busy = finding.relevance == IS_BUSY && model->kind == FAILURE_TIMEOUT,
    };
    if (ending.is_busy)
        replace_text(
            &ending.failure.message,
            failures_describe_timeout(reader_run(search.reader), model->process, "computing"));
    append_thread(&ending.failure, search.process, finding.thread);
    apply(finding, &ending.failure);
    ARRAY_PUSH(endings, ending);
}

// The main thread has the first ending, unless it only waited for a Worker that was in the user's
// code. At the time limit, each other Worker that was busy gets one too.
static bool place_stop(struct process_search search, ending_list *endings, struct error *error)
{
    struct failure model = endings->items->failure;
    bool is_timeout = model.kind == FAILURE_TIMEOUT;
    ARRAY(struct finding) busy = {0};
    struct finding first, other;
    bool fine = find_thread(search, 0, &first, error);
    busy_worker_list workers = {0};
    fine = fine && node_list_busy_workers(search, &workers, error);
    size_t passed_over = 0;
    for (size_t i = 0; fine && i < workers.count; i++) {
        if (!is_timeout && first.relevance >= IS_IN_USERS_CODE)
            break;
        if (i == MOST_WORKERS_FOLLOWED) {
            passed_over = workers.count - i;
            break;
        }
        fine = find_thread(search, workers.items[i].thread, &other, error);
        if (is_timeout && other.relevance == IS_BUSY) {
            ARRAY_PUSH(&busy, other);
        } else if (first.relevance < IS_IN_USERS_CODE && other.relevance >= IS_IN_USERS_CODE) {
            finding_free(&first);
            first = other;
        } else {
            finding_free(&other);
        }
    }
    endings->count = 0;
    add_ending(first, search, &model, endings);
    ARRAY_EACH (finding, &busy)
        add_ending(*finding, search, &model, endings);
    if (passed_over)
        FAILURE_APPEND(&endings->items->failure,
                       "\n%zu more of its Workers may have been running. They were not looked at; "
                       "--worker opens one.",
                       passed_over);
    free(workers.items);
    free(busy.items);
    failure_free(&model);
    return fine;
}

bool node_tells_of_full_worker(const struct mark *mark)
{
    return strstr(mark->message, "Worker terminated due to reaching memory limit");
}

// Node's error does not name the Worker, so the last one whose heap was full is taken.
bool node_place_full_worker(struct process_search search, struct placed_error *placed,
                            struct error *error)
{
    struct thread_ending full = {0}, each;
    ARRAY_EACH (fact, &reader_run(search.reader)->facts)
        if (fact->process == search.process->id && endings_parse(fact, &each) &&
            each.cause == ENDING_FULL_WORKER_HEAP &&
            node_worker_number(search.process, each.thread) && each.event < placed->mark->event &&
            each.event > full.event)
            full = each;
    if (!full.event)
        return true;
    struct failure found = {0};
    bool fine = place_fatal(search, &full, &found, error);
    FAILURE_APPEND(&found, "\n%s", placed->mark->message);
    replace_text(&placed->message, found.message);
    if (found.point) {
        replace_text(&placed->point, found.point);
        replace_text(&placed->file, found.file);
        placed->line = found.line;
        placed->guessed = found.guessed;
    }
    return fine;
}

bool node_place_death(struct process_search search, ending_list *endings, struct error *error)
{
    struct thread_ending fatal = endings_find_fatal(reader_run(search.reader), search.process->id);
    if (fatal.cause != ENDING_UNKNOWN)
        return place_fatal(search, &fatal, &endings->items->failure, error);
    return search.without_replay || place_stop(search, endings, error);
}
