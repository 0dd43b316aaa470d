#include "server/library/labels.h"

#include "base/memory.h"
#include "server/library/quotas.h"

#include <ctype.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

bool label_check(const char *what, const char *label, struct error *error)
{
    if (!label)
        return true;
    if (strlen(label) > LONGEST_LABEL)
        return fail(error, "the %s is longer than %d bytes", what, LONGEST_LABEL);
    json_t *utf8 = json_string(label);
    bool is_line = utf8 != NULL;
    json_decref(utf8);
    for (; *label; label++)
        is_line &= !iscntrl((unsigned char)*label);
    return is_line || fail(error, "the %s must be one line of UTF-8 text", what);
}

static char *from_variables(const char *github, const char *gitlab)
{
    const char *value = getenv(github);
    value = value && *value ? value : getenv(gitlab);
    return value && *value ? copy_text(value) : NULL;
}

// Returns the first line that a command prints, or an empty text. The command must be a constant.
static char *line_from(const char *command)
{
    char line[PATH_MAX] = "";
    FILE *output = popen(command, "re");
    if (!output || !fgets(line, sizeof line, output))
        *line = 0;
    if (output)
        pclose(output);
    return format_text("%.*s", (int)strcspn(line, "\n"), line);
}

// Returns "owner/name", as CI would call the project. The part before it may hold a password.
static char *name_in_remote(const char *remote)
{
    const char *scheme = strstr(remote, "://");
    const char *path = scheme ? strchr(scheme + strlen("://"), '/') : strrchr(remote, ':');
    path = path ? path + 1 : "";
    size_t size = strcspn(path, "?#");
    while (size && path[size - 1] == '/')
        size--;
    if (size >= strlen(".git") && !strncmp(path + size - strlen(".git"), ".git", strlen(".git")))
        size -= strlen(".git");
    return size ? format_text("%.*s", (int)size, path) : NULL;
}

char *label_guess_project(void)
{
    char *project = from_variables("GITHUB_REPOSITORY", "CI_PROJECT_PATH");
    if (!project) {
        char *remote = line_from("git config --get remote.origin.url 2>/dev/null");
        project = name_in_remote(remote);
        free(remote);
    }
    if (!project) {
        char *checkout = line_from("git rev-parse --show-toplevel 2>/dev/null");
        project = copy_text(basename(checkout));
        free(checkout);
    }
    return project;
}

char *label_guess_commit(void)
{
    char *commit = from_variables("GITHUB_SHA", "CI_COMMIT_SHA");
    return commit ? commit : line_from("git rev-parse --verify --quiet HEAD 2>/dev/null");
}
