#include "server/queries/endings.h"

#include "recorder/launcher/endings.h"
#include "replayer/queries/query_ops.h"
#include "replayer/run/tapes.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

// The search of one process's tape for a call that killed another.
struct kill_search {
    const struct process *victim, *sender;
    struct point found;
};

static void note_kill(void *context, const struct event *event)
{
    enum { RESULT, TARGET, SIGNAL };
    struct kill_search *search = context;
    if (event->kind == EVENT_SYSTEM_CALL + SYS_kill && !search->found.process &&
        !event_field(event, RESULT).integer &&
        abs((int)event_field(event, TARGET).integer % INT32_MAX) == search->victim->pid &&
        event_field(event, SIGNAL).integer == search->victim->status - SIGNALLED)
        search->found = (struct point){.process = search->sender->id, .event = event->sequence};
}

// The kernel names a sender only to a handler. But if the process itself or an ancestor sent the
// signal, the call is on that one's tape. `*found` is no point if none did.
static bool find_kill(struct reader *reader, const struct process *victim, struct point *found,
                      struct error *error)
{
    struct kill_search search = {.victim = victim};
    for (int id = victim->id; id && !search.found.process; id = search.sender->parent) {
        search.sender = &reader_run(reader)->processes.items[id - 1];
        bool is_read = runtime_of(search.sender)->queries->has_one_timeline
                           ? tapes_scan_process(reader, search.sender, note_kill, &search, error)
                           : tapes_scan_thread(reader, search.sender, 0, note_kill, &search, error);
        if (!is_read)
            return false;
    }
    *found = search.found;
    return true;
}

// Names the sender that the process's handler was told of, to be freed. It is NULL if none ran.
static char *sender_in_facts(const struct run *run, const struct process *victim)
{
    ARRAY_EACH (fact, &run->facts) {
        char *rest;
        if (fact->process != victim->id || strcmp(fact->name, FACT_SIGNAL) != 0 ||
            strtol(fact->value, &rest, 10) != victim->status - SIGNALLED)
            continue;
        long pid = strtol(rest, &rest, 10);
        const char *name = rest + strspn(rest, " ");
        return !pid ? copy_text("the terminal, or from outside the container")
                    : format_text(*name ? "pid %ld (%s)" : "pid %ld", pid, name);
    }
    return NULL;
}

static json_t *describe_signal(struct reader *reader, const struct process *victim,
                               const struct ending_signs *signs, struct error *error)
{
    const struct run *run = reader_run(reader);
    struct point point;
    if (!find_kill(reader, victim, &point, error))
        return NULL;
    if (!point.process)
        point = signs->last_words;
    char *sender = point.process ? format_text("process %d", point.process)
                   : run_fact(run, victim->id, FACT_TIMEOUT)
                       ? copy_text("reprise, at the time limit")
                       : sender_in_facts(run, victim);
    char *text = format_text("killed by SIG%s%s%s", sigabbrev_np(victim->status - SIGNALLED) ?: "?",
                             sender ? " from " : "", sender ?: "");
    free(sender);
    return answer_ending("signal", text, point);
}

static json_t *describe_fatal(const struct run *run, int process, struct thread_ending fatal)
{
    if (fatal.cause != ENDING_FAULT)
        return answer_ending("memory", copy_text(endings_memory_text(fatal.cause)),
                             (struct point){0});
    const char *frames = run_fact(run, process, FACT_NATIVE_STACK) ?: "";
    char *text = format_text("ended by SIG%s%s%.*s", sigabbrev_np(fatal.signal) ?: "?",
                             *frames ? " in " : "", (int)strcspn(frames, "\n"), frames);
    return answer_ending("fault", text, (struct point){0});
}

struct last_exec {
    uint64_t event;
    char *program;
};

static void note_exec(void *context, const struct event *event)
{
    struct last_exec *last = context;
    if (event->kind != EVENT_EXEC || event->sequence < last->event)
        return;
    free(last->program);
    last->program = copy_text(event_text(event, 0));
    last->event = event->sequence;
}

static json_t *describe_exec(struct reader *reader, const struct process *process,
                             struct error *error)
{
    struct last_exec last = {0};
    json_t *answer = NULL;
    if (tapes_scan_process(reader, process, note_exec, &last, error))
        answer = answer_ending(
            "exec", format_text("replaced itself with %s", last.program ?: "another program"),
            (struct point){0});
    free(last.program);
    return answer;
}

static json_t *describe_by_signs(const struct query_scope *scope, const struct ending_signs *signs,
                                 struct error *error)
{
    const struct run *run = reader_run(scope->reader);
    const struct process *process = query_scope_process(scope);
    if (signs->by_debugger)
        return json_incref(signs->by_debugger);
    struct thread_ending fatal = endings_find_fatal(run, process->id);
    if (fatal.cause != ENDING_UNKNOWN)
        return describe_fatal(run, process->id, fatal);
    if (process->status > SIGNALLED && !signs->has_exited)
        return describe_signal(scope->reader, process, signs, error);
    if (signs->exit_call.url)
        return runtime_of(process)->queries->describe_exit(scope, signs);
    return json_null();
}

json_t *ending_describe(const struct query_scope *scope, struct error *error)
{
    const struct process *process = query_scope_process(scope);
    if (run_fact(reader_run(scope->reader), process->id, FACT_EXEC))
        return describe_exec(scope->reader, process, error);
    const struct query_ops *ops = runtime_of(process)->queries;
    struct ending_signs signs = {0};
    json_t *answer = NULL;
    if (!ops->read_ending || ops->read_ending(scope, &signs, error))
        answer = describe_by_signs(scope, &signs, error);
    json_decref(signs.by_debugger);
    free(signs.exit_call.url);
    return answer;
}
