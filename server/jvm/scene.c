#include "base/json_text.h"
#include "server/jvm/jvm.h"

#include <stdlib.h>

bool jvm_open(struct session *session, struct scene *scene, struct error *error)
{
    const struct history *shared =
        scene->process == session->options->process ? session->history : NULL;
    struct timeline_options options = {.has_first_pass = true,
                                       .memory = session->options->memory,
                                       .wake = session_nudge,
                                       .context = session};
    struct timeline *own =
        shared ? NULL : timeline_open(session->recorded->reader, scene->process, 0, options, error);
    if (!own && !shared)
        return false;
    struct jvm_scene *jvm = scene->jvm = allocate(sizeof *jvm);
    jvm->history =
        own ? history_open_on(own, session->interrupt) : history_share(shared, session->interrupt);
    jvm->by_path = json_object();
    jvm->recorded = session->recorded;
    timeline_close(own);
    return true;
}

void jvm_close(struct jvm_scene *jvm)
{
    history_close(jvm->history);
    ARRAY_EACH (source, &jvm->sources) {
        free(source->path);
        free(source->recorded);
        free(source->url);
        free(source->lines.items);
    }
    free(jvm->sources.items);
    free(jvm->watched.items);
    free(jvm->counted.items);
    subject_close(&jvm->sought);
    json_decref(jvm->by_path);
    free(jvm);
}

static void hear_news(void *context, struct message report, const void *data)
{
    struct session *session = context;
    if (report.type == JVM_RESPONSE_SOURCE)
        jvm_hear_source(session, report, data);
    if (report.type != JVM_RESPONSE_WRITE)
        return;
    struct saying saying = {.how = report.console.sink == SINK_STDERR ? SAID_TO_STDERR
                                                                      : SAID_TO_STDOUT,
                            .said_before = report.console.index};
    char *entry = allocate(sizeof saying + report.size + 1);
    memcpy(mempcpy(entry, &saying, sizeof saying), data, report.size);
    journal_hear(&session->journal,
                 (struct message){.type = RESPONSE_SAID, .size = sizeof saying + report.size},
                 entry);
    free(entry);
}

static void add_context(struct session *session)
{
    char *event = json_finish(json_pack(
        "{ss s{s{si ss ss so}}}", "method", "Runtime.executionContextCreated", "params", "context",
        "id", 1, "origin", "", "name", "JVM", "uniqueId", json_sprintf("jvm.%u", session->scenes)));
    ARRAY_PUSH(&session->contexts, event);
    ARRAY_EACH (client, &session->clients)
        if (client->has_runtime)
            send_text(session, client->id, event);
}

void jvm_catch_up(struct session *session)
{
    struct jvm_scene *jvm = session->scene.jvm;
    if (!session->contexts.count)
        add_context(session);
    jvm->is_passed = history_take_news(jvm->history, (struct observer){hear_news, session});
}

static json_t *agree(struct session *session, const struct request *request, struct error *error)
{
    (void)session, (void)error;
    return strcmp(request->method, "Debugger.enable") ? json_object()
                                                      : json_pack("{ss}", "debuggerId", "jvm");
}

static const struct {
    const char *method;
    json_t *(*answer)(struct session *session, const struct request *request, struct error *error);
} answers[] = {
    {"Debugger.enable", agree},
    {"Debugger.evaluateOnCallFrame", jvm_evaluate},
    {"Debugger.getPossibleBreakpoints", jvm_possible_breakpoints},
    {"Debugger.getScriptSource", jvm_script_source},
    {"Debugger.removeBreakpoint", agree},
    {"Debugger.setBlackboxPatterns", agree},
    {"Debugger.setBlackboxedRanges", agree},
    {"Debugger.setBreakpoint", jvm_set_breakpoint},
    {"Debugger.setBreakpointByUrl", jvm_set_breakpoint},
    {"Debugger.setBreakpointsActive", agree},
    {"Debugger.setPauseOnExceptions", agree},
    {"Debugger.setSkipAllPauses", agree},
    {"Runtime.compileScript", jvm_check_syntax},
    {"Runtime.evaluate", jvm_evaluate},
    {"Runtime.getProperties", jvm_properties},
    {"Runtime.releaseObject", agree},
    {"Runtime.releaseObjectGroup", agree},
};

char *jvm_answer(struct session *session, const struct request *request, struct error *error)
{
    json_t *result = NULL;
    fail(error, "'%.200s' is not available in a JVM", request->method);
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (!strcmp(request->method, answers[i].method))
            result = answers[i].answer(session, request, error);
    return result ? json_finish(json_pack("{sI so}", "id", request->id, "result", result)) : NULL;
}
