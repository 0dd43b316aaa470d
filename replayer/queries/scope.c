#include "replayer/queries/scope.h"

#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_NOTE = 8192 };

void query_scope_note(const struct query_scope *scope, const char *format, ...)
{
    char text[LONGEST_NOTE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    scope->notifier.on_note(scope->notifier.context, text);
}

void query_scope_progress(const struct query_scope *scope, const char *activity)
{
    scope->notifier.on_progress(scope->notifier.context, activity);
}

const struct process *query_scope_process(const struct query_scope *scope)
{
    int index = scope->process == EVERY_PROCESS ? 0 : scope->process - 1;
    return &reader_run(scope->reader)->processes.items[index];
}

bool query_scope_has(const struct query_scope *scope, const struct process *process,
                     const struct runtime_ops *runtime)
{
    return (scope->process == EVERY_PROCESS || scope->process == process->id) &&
           runtime_of(process) == runtime;
}

bool query_scope_has_runtime(const struct query_scope *scope, const struct runtime_ops *runtime)
{
    ARRAY_EACH (process, &reader_run(scope->reader)->processes)
        if (query_scope_has(scope, process, runtime))
            return true;
    return false;
}
