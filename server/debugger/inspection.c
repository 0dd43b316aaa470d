// Questions about the present. The target answers each, and this file lets a client cancel it, and
// asks again if a replay process was killed.
#include "replayer/target/inspector_ops.h"
#include "server/debugger/state.h"

#include <stdlib.h>

static bool describe_present(struct target *target, struct error *error)
{
    return target->present->is_described || target->ops->describe(target, target->present, error);
}

#define INSPECT(debugger, error, question)                                                         \
    ({                                                                                             \
        cancel_allow((debugger)->cancel);                                                          \
        bool answered_ =                                                                           \
            RETRY_IF_KILLED(error, describe_present((debugger)->target, error) && (question));     \
        cancel_forbid((debugger)->cancel);                                                         \
        answered_;                                                                                 \
    })

bool debugger_stacks(struct debugger *debugger, stack_list *stacks, struct error *error)
{
    struct target *target = debugger->target;
    if (!RETRY_IF_KILLED(error, describe_present(target, error)))
        return false;
    target->ops->stacks(target, stacks);
    return true;
}

bool debugger_scopes(struct debugger *debugger, struct frame_id frame, scope_list *scopes,
                     struct error *error)
{
    struct target *target = debugger->target;
    return RETRY_IF_KILLED(error, describe_present(target, error)) &&
           target->ops->scopes(target, frame, scopes, error);
}

bool debugger_variables(struct debugger *debugger, value_reference reference,
                        struct variable_filter filter, variable_list *variables,
                        struct error *error)
{
    struct target *target = debugger->target;
    return INSPECT(debugger, error,
                   target->ops->variables(target, reference, filter, variables, error));
}

bool debugger_evaluate(struct debugger *debugger, struct evaluation evaluation, struct value *value,
                       struct error *error)
{
    struct target *target = debugger->target;
    return INSPECT(debugger, error, target->ops->evaluate(target, evaluation, value, error));
}

// This is part of telling of a stop, so the request that has cancelled the move must not cancel it.
bool debugger_thrown(struct debugger *debugger, struct value *value, struct error *error)
{
    struct target *target = debugger->target;
    return RETRY_IF_KILLED(error, describe_present(target, error) &&
                                      target->ops->thrown(target, value, error));
}

bool debugger_member_names(struct debugger *debugger, struct evaluation owner, text_list *names,
                           struct error *error)
{
    struct target *target = debugger->target;
    return INSPECT(debugger, error, target->ops->member_names(target, owner, names, error));
}

static int compare_lines(const void *left, const void *right)
{
    const struct call_line *a = left, *b = right;
    return a->source.original - b->source.original ?: (a->line > b->line) - (a->line < b->line);
}

// All the locations are in one function, and so in one script.
static void list_lines(const struct scripts *scripts, struct call_lines *call)
{
    ARRAY_EACH (location, &call->trail.locations) {
        struct source_spot original = scripts_original(scripts, *location);
        if (original.source.code && !code_is_made_up(original.source.code, location->spot))
            ARRAY_PUSH(&call->lines,
                       (struct call_line){.source = original.source, .line = original.spot.line});
    }
    struct call_line *lines = call->lines.items;
    size_t kept = 0;
    if (lines)
        qsort(lines, call->lines.count, sizeof *lines, compare_lines);
    ARRAY_EACH (line, &call->lines)
        if (!kept || compare_lines(line, &lines[kept - 1]))
            lines[kept++] = *line;
    call->lines.count = kept;
}

bool debugger_lines_of_call(struct debugger *debugger, struct frame_id frame,
                            struct call_lines *lines, struct error *error)
{
    struct target *target = debugger->target;
    if (!INSPECT(debugger, error, target->ops->trail(target, frame, &lines->trail, error)))
        return false;
    list_lines(&target->scripts, lines);
    return true;
}

void call_lines_free(struct call_lines *lines)
{
    ARRAY_FREE(&lines->lines);
    ARRAY_FREE(&lines->trail.locations);
}

char *debugger_member_expression(const struct debugger *debugger, const char *owner,
                                 const char *name)
{
    return debugger->target->ops->member_expression(owner, name);
}

value_list debugger_entry_arguments(const struct debugger *debugger,
                                    const struct console_entry *entry)
{
    return debugger->target->ops->entry_arguments(entry);
}

bool debugger_check_syntax(struct debugger *debugger, const char *condition,
                           const char *log_arguments, struct error *error)
{
    struct target *target = debugger->target;
    condition = condition && *condition ? condition : NULL;
    log_arguments = log_arguments && *log_arguments ? log_arguments : NULL;
    return (!condition && !log_arguments) ||
           RETRY_IF_KILLED(error,
                           target->ops->check_syntax(target, condition, log_arguments, error));
}

char *debugger_ask_scripts(struct debugger *debugger, const struct inspector_request *request,
                           struct error *error)
{
    struct target *target = debugger->target;
    char *answer;
    RETRY_IF_KILLED(error, answer = target->ops->inspector->ask_scripts(target, request, error));
    return answer;
}

char *debugger_ask_present(struct debugger *debugger, const struct inspector_request *request,
                           struct error *error)
{
    struct target *target = debugger->target;
    char *answer = NULL;
    INSPECT(debugger, error, answer = target->ops->inspector->ask_present(target, request, error));
    return answer;
}
