// Steps in as HotSpot looks for the entry of an agent's library. libinstrument is followed, and any
// other library stops the recording.
#include "recorder/jvm/agent/boot_files.h"
#include "recorder/jvm/agent/java_agents/java_agents.h"
#include "recorder/syscalls/imports.h"
#include "recorder/syscalls/modules.h"

static bool is_agent_entry(const char *name)
{
    return !strcmp(name, "Agent_OnLoad") || !strcmp(name, "Agent_OnAttach") ||
           !strcmp(name, "JVM_OnLoad");
}

static void *find_for_hotspot(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function || tape_abandoned)
        return function;
    if (!is_agent_entry(name))
        return boot_files_find_hook(name, function) ?: function;
    uintptr_t bias;
    const char *path = module_path(function, &bias) ?: "";
    if (strcmp(basename(path), INSTRUMENT_LIBRARY) != 0)
        tape_abandon("it loaded the native agent %s, which reprise cannot follow", path);
    else if (!self.in_program)
        tape_abandon("a tool loaded a Java agent in a way that reprise cannot follow");
    else
        native_libraries_follow();
    return function;
}

static void *hook_hotspot(const char *name)
{
    return strcmp(name, "dlsym") == 0 ? find_for_hotspot : NULL;
}

void java_agents_follow(void)
{
    if (tape_has_rules(RULES_WITH_JAVA_AGENTS))
        imports_redirect(JVM_LIBRARY, hook_hotspot);
}
