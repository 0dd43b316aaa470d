#include "base/urls.h"
#include "recorder/jvm/java_command.h"
#include "replayer/jvm/queries/queries.h"

char *jvm_query_source_url(const struct recorded_sources *recorded, int process, const char *source)
{
    const char *path = jvm_sources_find_in(recorded, process, source);
    return path ? path_to_url(path) : copy_text(source);
}

static void add_file(void *data, const char *path, const char *alias)
{
    (void)path;
    buffer_append(data, alias, strlen(alias) + 1);
}

void jvm_query_add_users_files(const struct query_scope *scope, struct buffer *data)
{
    jvm_sources_each(&scope->recorded, add_file, data);
}

static bool is_tool(const struct process *process)
{
    return java_command_role(process->argv.items, process->argv.count) == JAVA_JDK_TOOL;
}

// Without any sources, the innermost class that is not the JDK's is taken for the user's.
static const char *find_users_source(const struct recorded_sources *recorded, int process,
                                     const char *name)
{
    return jvm_sources_are_recorded(recorded) ? jvm_sources_find_in(recorded, process, name) : name;
}

const struct query_ops jvm_query_ops = {
    .options_variable = "JAVA_TOOL_OPTIONS",
    .flags_with_value = " -cp -classpath --class-path -p --module-path --add-modules --add-opens ",
    .has_properties = true,
    .has_one_timeline = true,
    .events_after_mark = 1, // The agent makes an event right after each mark.
    .find_users_source = find_users_source,
    .is_tool = is_tool,

    .stack = jvm_query_stack,
    .heap = jvm_query_heap,
    .changes = jvm_query_changes,
    .throws = jvm_query_throws,
    .evaluate = jvm_query_evaluate,
    .flow = jvm_query_flow,
    .flow_point = jvm_query_flow_point,
    .read_ending = jvm_query_read_ending,
    .claims_script = jvm_sources_has_extension,
    .log = jvm_query_log,
    .trace = jvm_query_trace,
    .waiting = jvm_query_waiting,
    .find_line = jvm_query_find_line,
    .sends = jvm_query_sends,
    .coverage = jvm_query_coverage,
    .traffic = jvm_query_traffic,
    .diff = jvm_query_diff,
    .profile = jvm_query_profile,
};
