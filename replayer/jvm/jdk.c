#include "replayer/jvm/jdk.h"

#include "recorder/jvm/resolve.h"
#include "recorder/launcher/command.h"
#include "replayer/process/elf_sandbox.h"

#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// The list takes `home`, which may be NULL.
static void add_home(text_list *homes, char *home)
{
    if (home)
        ARRAY_PUSH(homes, home);
}

static char *home_of_program(const char *java)
{
    char *real = java ? realpath(java, NULL) : NULL;
    char *home = real ? copy_text(dirname(dirname(real))) : NULL;
    free(real);
    return home;
}

static void add_matches(text_list *paths, const char *folder, const char *pattern)
{
    char *whole = format_text("%s%s", folder, pattern);
    glob_t found;
    if (glob(whole, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            ARRAY_PUSH(paths, copy_text(found.gl_pathv[i]));
        globfree(&found);
    }
    free(whole);
}

static text_list likely_homes(const struct module *library)
{
    const char *given = getenv(RUNTIME_VARIABLE), *usual = getenv("JAVA_HOME");
    char *java = command_find_on_path("java", NULL, NULL);
    text_list homes = {0};
    add_home(&homes, given ? copy_text(given) : NULL);
    add_home(&homes, home_of_program(given));
    add_home(&homes, jvm_home(library->path));
    add_home(&homes, usual ? copy_text(usual) : NULL);
    add_home(&homes, home_of_program(java));
    add_matches(&homes, "", "/usr/lib/jvm/*");
    add_matches(&homes, getenv("HOME") ?: "", "/.sdkman/candidates/java/*");
    add_matches(&homes, getenv("HOME") ?: "", "/.jdks/*");
    free(java);
    return homes;
}

char *jdk_find_installed(const struct process *process, const struct module *library,
                         struct error *error)
{
    text_list homes = likely_homes(library);
    char *found = NULL;
    for (size_t i = 0; !found && i < homes.count; i++) {
        char *path = format_text("%s" JVM_IN_HOME, homes.items[i]);
        if (elf_sandbox_has_build_id(path, library->build_id))
            found = path;
        else
            free(path);
    }
    text_list_free(&homes);
    if (!found)
        fail_as(error, ERROR_NOT_INSTALLED,
                "this run needs the very %s that it was recorded with (build ID %s, then at %s). "
                "Install that JDK, and name its folder with --runtime or JAVA_HOME",
                process->runtime, library->build_id, library->path);
    return found;
}

void jdk_add_files(const char *library, struct image *image, struct image_header *header)
{
    // clang-format off
    static const char *const names[] = {
        "libjava.so", "libjimage.so", "libnio.so", "libnet.so", "libextnet.so", "libzip.so",
        "libmanagement.so", "libmanagement_ext.so", "libprefs.so", "librmi.so", "libverify.so",
        "libjaas.so", "libjsvml.so", "libsimdsort.so", "modules", "server/classes.jsa",
        "server/classes_nocoops.jsa", "server/classes_coh.jsa", "server/classes_nocoops_coh.jsa",
        "libinstrument.so", "libattach.so",
    };
    // clang-format on
    char *home = jvm_home(library);
    // One place is left for the agent.
    for (size_t i = 0; i < COUNT_OF(names) && header->module_count < MAX_MODULES - 1; i++) {
        char *path = format_text("%s/lib/%s", home, names[i]);
        struct stat status;
        int file = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                       ? open(path, O_RDONLY | O_CLOEXEC)
                       : -1;
        if (file >= 0)
            modules_add(image, header, path, file);
        free(path);
    }
    free(home);
}
