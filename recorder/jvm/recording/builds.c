#include "recorder/jvm/recording/builds.h"

#include "base/text.h"
#include "recorder/agent/recording.h"
#include "recorder/jvm/agent/jvm.h"
#include "recorder/jvm/java_command.h"
#include "recorder/launcher/relay.h"
#include "recorder/syscalls/imports.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

__asm__(".symver dlopen, dlopen@GLIBC_2.2.5");

// The launcher stops these daemons. The limit on their idle time is for one that was killed.
struct daemon_options {
    const char *tool, *registry, *idle_limit;
};

static const struct daemon_options gradle = {
    .tool = "Gradle",
    .registry = "-Dorg.gradle.daemon.registry.base=",
    .idle_limit = "-Dorg.gradle.daemon.idletimeout=600000",
};

static const struct daemon_options mvnd = {
    .tool = "mvnd",
    .registry = "-Dmvnd.daemonStorage=",
    .idle_limit = "-Dmvnd.idleTimeout=10m",
};

static size_t count_of(char *const *argv)
{
    size_t count = 0;
    while (argv[count])
        count++;
    return count;
}

// The usual client of mvnd is a native program.
static const struct daemon_options *options_for(char **argv)
{
    if (!running_in_java())
        return *argv && text_is(basename(*argv), "mvnd") ? &mvnd : NULL;
    enum java_role role = java_command_role(argv, count_of(argv));
    return role == JAVA_GRADLE ? &gradle : role == JAVA_MVND ? &mvnd : NULL;
}

// A registry has the tokens that command its daemons, so nobody else may have made the folder.
static bool make_own_folder(const char *path)
{
    struct stat status;
    mkdir(path, S_IRWXU);
    return kernel_call(SYS_lstat, path, &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid();
}

// The options go last, where they win over the user's, but before any "--".
static void restart_with(char **argv, const char *first, const char *second)
{
    size_t count = count_of(argv), place = 0;
    while (place < count && !text_is(argv[place], "--"))
        place++;
    char program[PATH_MAX] = "";
    const char **longer = calloc(count + 3, sizeof *longer);
    if (longer && readlink("/proc/self/exe", program, sizeof program - 1) > 0) {
        for (size_t i = 0; i < count; i++)
            longer[i < place ? i : i + 2] = argv[i];
        longer[place] = first;
        longer[place + 1] = second;
        execv(program, (char **)longer);
    }
    free(longer);
}

void builds_use_own_daemons(char **argv)
{
    const struct daemon_options *options = options_for(argv);
    if (!options)
        return;
    const char *relay = exec_preloaded_path();
    char option[PATH_MAX];
    snprintf(option, sizeof option, "%s%s" RELAY_FOLDER_SUFFIX, options->registry, relay);
    for (char **argument = argv; *argument; argument++)
        if (text_is(*argument, option))
            return;
    if (relay_is_path(relay, strlen(relay)) && make_own_folder(option + strlen(options->registry)))
        restart_with(argv, option, options->idle_limit);
    handshake_report_unrecorded(options->tool, " may use a daemon that was already running");
}

static jclass (*real_define)(JNIEnv *, const char *, jobject, const jbyte *, jsize, jobject,
                             const char *);

// A framework loads these only to run a test. Surefire loads many others just to list the tests.
static bool shows_running_test(const char *name)
{
    return text_is(name, "org/junit/internal/runners/model/EachTestNotifier") ||
           text_is(name, "org/junit/platform/engine/support/hierarchical/NodeTestTask") ||
           text_is(name, "junit/framework/TestResult$1") || text_is(name, "org/testng/TestRunner");
}

static jclass define_class(JNIEnv *jni, const char *name, jobject loader, const jbyte *bytes,
                           jsize size, jobject domain, const char *source)
{
    static _Atomic bool has_told;
    if (shows_running_test(name) && !atomic_exchange(&has_told, true))
        handshake_report_unrecorded("Maven",
                                    " ran tests in its own JVM, which needs --build-tools");
    return real_define(jni, name, loader, bytes, size, domain, source);
}

static void *hook_definitions(const char *name)
{
    return text_is(name, "JVM_DefineClassWithSource") ? define_class : NULL;
}

void builds_watch_for_tests(char **argv, const char *hotspot_path)
{
    enum java_role role = java_command_role(argv, count_of(argv));
    if (role != JAVA_MAVEN && role != JAVA_MVND_DAEMON)
        return;
    void *hotspot = dlopen(hotspot_path, RTLD_NOW | RTLD_NOLOAD);
    real_define = hotspot ? dlsym(hotspot, "JVM_DefineClassWithSource") : NULL;
    if (real_define && open_jdk_library(real_define, "libjava.so"))
        imports_redirect("libjava.so", hook_definitions);
}
