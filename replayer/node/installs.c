#include "replayer/node/installs.h"

#include "recorder/launcher/command.h"
#include "replayer/process/elf_sandbox.h"
#include "replayer/process/modules.h"

#include <stdlib.h>
#include <string.h>

// A variable of the environment names a folder. The path below that may have the version in its
// middle.
struct install_path {
    const char *variable, *before, *after;
};

static const struct install_path install_paths[] = {
    {.variable = RUNTIME_VARIABLE, .before = ""},
    {.variable = RUNTIME_VARIABLE, .before = "/node"},
    {.variable = RUNTIME_VARIABLE, .before = "/bin/node"},
    {.variable = "NVM_DIR", .before = "/versions/node/v", .after = "/bin/node"},
    {.variable = "XDG_CONFIG_HOME", .before = "/nvm/versions/node/v", .after = "/bin/node"},
    {.variable = "HOME", .before = "/.nvm/versions/node/v", .after = "/bin/node"},
    {.variable = "FNM_DIR", .before = "/node-versions/v", .after = "/installation/bin/node"},
    {.variable = "XDG_DATA_HOME",
     .before = "/fnm/node-versions/v",
     .after = "/installation/bin/node"},
    {.variable = "HOME",
     .before = "/.local/share/fnm/node-versions/v",
     .after = "/installation/bin/node"},
    {.variable = "HOME", .before = "/.fnm/node-versions/v", .after = "/installation/bin/node"},
    {.variable = "VOLTA_HOME", .before = "/tools/image/node/", .after = "/bin/node"},
    {.variable = "HOME", .before = "/.volta/tools/image/node/", .after = "/bin/node"},
};

static char *find_in_usual_paths(const char *version, const char *build_id)
{
    for (const struct install_path *usual = install_paths;
         usual < install_paths + COUNT_OF(install_paths); usual++) {
        const char *folder = getenv(usual->variable), *after = usual->after;
        if (!folder || !*folder)
            continue;
        char *path = format_text("%s%s%s%s", folder, usual->before, after ? version : "",
                                 after ? after : "");
        if (elf_sandbox_has_build_id(path, build_id))
            return path;
        free(path);
    }
    return NULL;
}

// The version ends up in a command that someone may paste, so it is only digits and dots.
char *node_find_installed(const struct process *process, const struct module *executable,
                          struct error *error)
{
    const char *digits = process->runtime + strcspn(process->runtime, "0123456789");
    char *version = format_text("%.*s", (int)strspn(digits, "0123456789."), digits);
    const char *build_id = executable->build_id, *given = getenv(RUNTIME_VARIABLE);
    char *path = elf_sandbox_has_build_id(executable->path, build_id)
                     ? copy_text(executable->path)
                     : find_in_usual_paths(version, build_id);
    if (!path)
        path = command_find_on_path("node", elf_sandbox_has_build_id, build_id);
    if (!path)
        fail_as(
            error, ERROR_NOT_INSTALLED,
            "this run needs the very %s that it was recorded with (build ID %s, then at %s)%s%s. "
            "If that was an official build, `nvm install %s`, `fnm install %s` or `volta fetch "
            "node@%s` gets it. Otherwise put it on PATH or name it with --runtime, or have the "
            "recording packed where it was made",
            process->runtime, build_id, executable->path, given ? ", which is not " : "",
            given ? given : "", version, version, version);
    free(version);
    return path;
}
