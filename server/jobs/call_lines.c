// Finds the lines that have run in one call. That replays the call, so it has a debugger of its own
// on the clients' timeline, and no step of theirs waits for it.
#include "server/jobs/jobs.h"
#include "server/queries/cache.h"
#include "server/queries/query.h"

enum { CALLS_KEPT = 64 };

static struct debugger *take_debugger(const struct query_scope *scope, struct point point,
                                      struct error *error)
{
    struct debugger *kept = scope->cache->debugger;
    const struct target *target = kept ? debugger_target(kept) : NULL;
    if (target && target->process->id == point.process && target->thread == point.thread) {
        scope->cache->debugger = NULL;
        return kept;
    }
    const struct process *process = selection_find_process(scope->reader, point.process, error);
    return process ? query_debugger_open(scope, process, point.thread, error) : NULL;
}

static json_t *describe_call(const struct scripts *scripts, const struct call_lines *call)
{
    json_t *lines = json_array(), *locations = json_array();
    ARRAY_EACH (line, &call->lines)
        json_array_append_new(lines,
                              json_pack("{so si}", "url", json_text(source_url(line->source)),
                                        "lineNumber", line->line));
    ARRAY_EACH (location, &call->trail.locations) {
        struct code *code = scripts_code(scripts, location->script);
        if (code && !code_is_made_up(code, location->spot))
            json_array_append_new(locations, json_pack("{si si}", "lineNumber", location->spot.line,
                                                       "columnNumber", location->spot.column));
    }
    return json_pack("{so so sb}", "lines", lines, "locations", locations, "isPartial",
                     call->trail.is_partial);
}

static void *find_lines(struct job_context *context, const json_t *question, struct error *error)
{
    const char *at = string_member(question, "point");
    struct point owner = {.process = point_of(at).process,
                          .thread = int_member(question, "targetThread")};
    struct frame_id frame = {.thread = int_member(question, "thread"),
                             .index = (size_t)int_member(question, "frame")};
    struct debugger *debugger = take_debugger(&context->scope, owner, error);
    struct call_lines call = {0};
    json_t *answer = NULL;
    if (debugger && query_debugger_go_to(&context->scope, debugger, at, error) &&
        debugger_lines_of_call(debugger, frame, &call, error))
        answer = describe_call(&debugger_target(debugger)->scripts, &call);
    call_lines_free(&call);
    if (answer)
        query_cache_keep_debugger(context->scope.cache, debugger, at);
    else
        debugger_free(debugger);
    return answer;
}

const struct job_kind call_lines_job_kind = {
    .answer = find_lines, .free_answer = jobs_free_json, .most_kept = CALLS_KEPT};

void jobs_ask_call_lines(const struct jobs *jobs, const struct debugger *debugger,
                         struct frame_id frame, struct job_waiter waiter)
{
    const struct target *target = debugger_target(debugger);
    json_t *question =
        json_pack("{so si si sI}", "point", answer_point(target->present->point), "targetThread",
                  target->thread, "thread", frame.thread, "frame", (json_int_t)frame.index);
    job_queue_ask(jobs->call_lines, question, target->timeline, waiter);
}
