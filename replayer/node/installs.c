#include "replayer/node/installs.h"

#include "recorder/launcher/command.h"
#include "replayer/process/elf_sandbox.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A folder from the environment, and the path below it, which may have the version in its middle.
struct place {
    const char *variable, *before_version, *after_version;
};

static const struct place places[] = {
    {RUNTIME_VARIABLE, ""},
    {RUNTIME_VARIABLE, "/node"},
    {RUNTIME_VARIABLE, "/bin/node"},
    {"NVM_DIR", "/versions/node/v", "/bin/node"},
    {"XDG_CONFIG_HOME", "/nvm/versions/node/v", "/bin/node"},
    {"HOME", "/.nvm/versions/node/v", "/bin/node"},
    {"FNM_DIR", "/node-versions/v", "/installation/bin/node"},
    {"XDG_DATA_HOME", "/fnm/node-versions/v", "/installation/bin/node"},
    {"HOME", "/.local/share/fnm/node-versions/v", "/installation/bin/node"},
    {"HOME", "/.fnm/node-versions/v", "/installation/bin/node"},
    {"VOLTA_HOME", "/tools/image/node/", "/bin/node"},
    {"HOME", "/.volta/tools/image/node/", "/bin/node"},
};

// The path comes from the recording, and merely opening a device can act on it.
bool has_build_id(const char *path, const void *build_id)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    bool same = elf_sandbox_has_build_id(file, build_id);
    close(file);
    return same;
}

static char *find_in_places(const char *version, const char *build_id)
{
    for (const struct place *place = places; place < places + COUNT_OF(places); place++) {
        const char *folder = getenv(place->variable), *after = place->after_version;
        if (!folder || !*folder)
            continue;
        char *path = format_text("%s%s%s%s", folder, place->before_version, after ? version : "",
                                 after ? after : "");
        if (has_build_id(path, build_id))
            return path;
        free(path);
    }
    return NULL;
}

// The version ends up in a command that someone may paste, so it is only digits and dots.
char *find_install(const struct process *process, const struct module *executable,
                   struct error *error)
{
    const char *digits = process->runtime + strcspn(process->runtime, "0123456789");
    char *version = format_text("%.*s", (int)strspn(digits, "0123456789."), digits);
    const char *build_id = executable->build_id, *given = getenv(RUNTIME_VARIABLE);
    char *path = has_build_id(executable->path, build_id) ? copy_text(executable->path)
                                                          : find_in_places(version, build_id);
    if (!path && !(path = command_find_on_path("node", has_build_id, build_id)))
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
