#include "recorder/jvm/runtime.h"

#include "recorder/handshake.h"
#include "recorder/jvm/java_command.h"
#include "recorder/jvm/jdwp_log.h"
#include "recorder/jvm/maven.h"
#include "recorder/jvm/resolve.h"
#include "recorder/syscalls/kinds.h"

_Static_assert(sizeof(struct jvm_map) <= AGENT_SYMBOLS_SIZE, "the map must fit in the handshake");

static char *resolve(const struct recorder_build *build, void *symbols, struct error *error)
{
    const struct module *library = jvm_find_module(build->process);
    const struct elf_file *file = &build->files[library - build->process->modules.items];
    return jvm_resolve(library->path, file, symbols, error);
}

static bool is_build_tool(const struct process *process, bool in_build)
{
    switch (java_command_role(process->argv.items, process->argv.count)) {
    case JAVA_PROGRAM:
        return false;
    case JAVA_MAVEN:
        return !maven_may_run_program(process);
    case JAVA_JDK_TOOL:
        return in_build;
    default:
        return true;
    }
}

static char *debugger_log_name(int process)
{
    return format_text(JDWP_LOG_NAME, process);
}

const struct recorder_runtime jvm_recorder = {
    .name = "java",
    .rules = JVM_RULES,
    .is_build_tool = is_build_tool,
    .find_engine = jvm_find_module,
    .resolve = resolve,
    .cannot_pack = "a JDK cannot be packed, so a replay will need the same one installed",
    .debugger_log_name = debugger_log_name,
};
