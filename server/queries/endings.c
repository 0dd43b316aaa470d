// What ended a process: a debugger, a signal's sender, a fault, a full heap, or a line that called
// exit or execve.
#include "recorder/launcher/endings.h"
#include "base/urls.h"
#include "replayer/run/tapes.h"
#include "server/queries/target.h"

#include <inttypes.h>
#include <signal.h>

enum { SIGNALLED = 128, EXPRESSION_SHOWN = 100 };

struct clues {
    const struct process *victim, *suspect;
    bool exited, handled_signal;
    json_t *order;         // a debugger's, which ran code and got no answer
    char *script, *killer; // that called exit, or that it became; the point of a call of kill
    int line;
    uint64_t exit_event, last_words;
};

static json_t *ending(const char *cause, char *text, const char *point)
{
    return json_pack("{ss so ss?}", "cause", cause, "text", json_take_text(text), "point", point);
}

static void note_request(void *context, const struct remark *remark)
{
    static const char runs_code[] =
        " Runtime.evaluate Runtime.callFunctionOn Runtime.runScript Debugger.evaluateOnCallFrame ";
    struct clues *clues = context;
    char *word = format_text(" %s ", remark->method);
    if (remark->from_client && !clues->order && !strcmp(remark->method, "VirtualMachine.Exit"))
        clues->order =
            ending("debugger", format_text("ended by %s from %s", remark->method, remark->peer),
                   remark->point);
    if (remark->from_client && !remark->is_answered && !clues->order && strstr(runs_code, word)) {
        json_t *message = json_parse_loosely(remark->text);
        const json_t *params = json_object_get(message, "params");
        const char *code = string_member(params, "expression");
        code = code ? code : string_member(params, "functionDeclaration");
        if (!flag_member(params, "awaitPromise") || (code && strstr(code, "process.")))
            clues->order =
                ending("debugger",
                       format_text("ended by %s from %s: %.*s", remark->method, remark->peer,
                                   EXPRESSION_SHOWN, code ? code : "a script"),
                       remark->point);
        json_decref(message);
    }
    free(word);
}

static void note_exit(void *context, const struct event *event)
{
    struct clues *clues = context;
    if (event->kind == EVENT_EXIT && !clues->script) {
        clues->script = copy_text(event_text(event, 0));
        clues->line = (int)event_field(event, 1).integer;
        clues->exit_event = event->sequence;
    }
    clues->exited |= event->kind == EVENT_SYSTEM_CALL + SYS_exit_group;
    if (event->kind != EVENT_STRETCH)
        clues->last_words = event->kind == EVENT_LAST_WORDS ? event->sequence : 0;
}

// A JVM that handles a signal exits with the status that the signal would have given it.
static void note_jvm_exit(void *context, const struct event *event)
{
    struct clues *clues = context;
    clues->exited |= event->kind == EVENT_LAST_WORDS;
    clues->handled_signal |= event->kind == EVENT_SIGNAL &&
                             event_field(event, 0).integer == clues->victim->status - SIGNALLED;
}

// Any thread of a JVM may do what only Node's first does.
static bool scan_for_clues(struct reader *reader, const struct process *process,
                           event_visitor *visit, struct clues *clues, struct error *error)
{
    return runs_java(process) ? scan_process(reader, process, visit, clues, error)
                              : scan_thread(reader, process, 0, visit, clues, error);
}

static void note_kill(void *context, const struct event *event)
{
    enum { RESULT, TARGET, SIGNAL };
    struct clues *clues = context;
    if (event->kind == EVENT_SYSTEM_CALL + SYS_kill && !clues->killer &&
        !event_field(event, RESULT).integer &&
        abs((int)event_field(event, TARGET).integer % INT32_MAX) == clues->victim->pid &&
        event_field(event, SIGNAL).integer == clues->victim->status - SIGNALLED)
        clues->killer = format_text("%d.0.%" PRIu64, clues->suspect->id, event->sequence);
}

// To be freed; or NULL if no handler ran.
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

// The kernel names a sender only to a handler. But a recorded one has its call on its own tape.
static json_t *describe_signal(struct reader *reader, struct clues *clues, struct error *error)
{
    const struct run *run = reader_run(reader);
    const struct process *victim = clues->victim;
    const char *name = sigabbrev_np(victim->status - SIGNALLED);
    for (clues->suspect = victim; !clues->killer;
         clues->suspect = &run->processes.items[clues->suspect->parent - 1]) {
        if (!scan_for_clues(reader, clues->suspect, note_kill, clues, error))
            return NULL;
        if (!clues->suspect->parent)
            break;
    }
    if (!clues->killer && clues->last_words)
        clues->killer = format_text("%d.0.%" PRIu64, victim->id, clues->last_words);
    char *sender = clues->killer ? format_text("process %d", point_of(clues->killer).process)
                   : run_fact(run, victim->id, FACT_TIMEOUT)
                       ? copy_text("reprise, at the time limit")
                       : sender_in_facts(run, victim);
    char *text = format_text("killed by SIG%s%s%s", name ? name : "?", sender ? " from " : "",
                             sender ? sender : "");
    free(sender);
    return ending("signal", text, clues->killer);
}

// The recorded place is in the code that ran. For the user's own, a replay finds the original.
static json_t *describe_exit(const struct question *question, const struct clues *clues)
{
    char point[POINT_SIZE];
    snprintf(point, sizeof point, "%d.0.%" PRIu64, question->process, clues->exit_event);
    struct strand strand = strand_of(question, question->process, 0);
    struct cursor_stop stop = {0};
    stack_frame_list frames = {0};
    struct error ignored; // the recorded place will do
    const char *url = clues->script;
    int line = clues->line;
    if (is_users_url(url) && strand_open(&strand, NULL, NULL, &ignored) &&
        strand_go_to(&strand, point, &stop, &ignored) &&
        read_stack(&strand, stop.replica, &frames, &ignored) && frames.count &&
        frames.items->where.line + 1 == line) {
        url = string_member(frames.items->json, "url");
        line = int_member(frames.items->json, "line");
    }
    char *path = url_to_path(url, NULL);
    json_t *answer =
        ending("exit",
               *url ? format_text("process.exit was called at %s:%d", path ? path : url, line)
                    : copy_text("Node itself called process.exit"),
               point);
    free(path);
    stack_frames_free(&frames);
    replica_free(stop.replica);
    strand_close(&strand);
    return answer;
}

// NULL if the process did not end by a fault or for want of memory.
static json_t *describe_fatal(const struct run *run, const struct process *victim)
{
    struct thread_ending fatal = endings_find_fatal(run, victim->id);
    if (fatal.cause == ENDING_UNKNOWN)
        return NULL;
    if (fatal.cause != ENDING_FAULT)
        return ending("memory", copy_text(endings_memory_text(fatal.cause)), NULL);
    const char *frames = run_fact(run, victim->id, FACT_NATIVE_STACK) ?: "";
    return ending("fault",
                  format_text("ended by SIG%s%s%.*s", sigabbrev_np(fatal.signal) ?: "?",
                              *frames ? " in " : "", (int)strcspn(frames, "\n"), frames),
                  NULL);
}

static void note_exec(void *context, const struct event *event)
{
    struct clues *clues = context;
    if (event->kind != EVENT_EXEC || event->sequence < clues->exit_event)
        return;
    free(clues->script);
    clues->script = copy_text(event_text(event, 0));
    clues->exit_event = event->sequence;
}

static json_t *describe_exec(struct reader *reader, struct clues *clues, struct error *error)
{
    if (!scan_process(reader, clues->victim, note_exec, clues, error))
        return NULL;
    return ending("exec",
                  format_text("replaced itself with %s", clues->script ?: "another program"), NULL);
}

json_t *answer_ending(const struct question *question, struct error *error)
{
    struct reader *reader = question->recorded.reader;
    struct clues clues = {&reader_run(reader)->processes.items[question->process - 1]};
    json_t *answer = NULL;
    bool is_jvm = runs_java(clues.victim);
    if (run_fact(reader_run(reader), question->process, FACT_EXEC)) {
        answer = describe_exec(reader, &clues, error);
    } else if (scan_for_clues(reader, clues.victim, is_jvm ? note_jvm_exit : note_exit, &clues,
                              error) &&
               answer_traffic(question, note_request, &clues, error)) {
        bool is_killed =
            clues.victim->status > SIGNALLED && (!clues.exited || clues.handled_signal);
        if (clues.order && (is_jvm || clues.script || clues.last_words))
            answer = json_incref(clues.order);
        else if (!(answer = describe_fatal(reader_run(reader), clues.victim)))
            answer = is_killed      ? describe_signal(reader, &clues, error)
                     : clues.script ? describe_exit(question, &clues)
                                    : json_null();
    }
    json_decref(clues.order);
    free(clues.script);
    free(clues.killer);
    return answer;
}
