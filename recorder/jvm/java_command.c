#include "recorder/jvm/java_command.h"

#include "base/memory.h"
#include "base/text.h"

#include <fnmatch.h>

// clang-format off
// The patterns match a main class, or the file name of a jar or a source.
static const struct {
    const char *pattern;
    enum java_role role;
} mains[] = {
    {"org.gradle.launcher.GradleMain", JAVA_GRADLE},
    {"org.gradle.wrapper.GradleWrapperMain", JAVA_GRADLE},
    {"gradle-wrapper.jar", JAVA_GRADLE},
    {"gradle-gradle-cli-main-*.jar", JAVA_GRADLE},
    {"gradle-cli-main-*.jar", JAVA_GRADLE},
    {"org.gradle.launcher.daemon.bootstrap.GradleDaemon", JAVA_BUILD_WORKER},
    {"org.jetbrains.kotlin.daemon.KotlinCompileDaemon", JAVA_BUILD_WORKER},
    {"org.apache.maven.wrapper.MavenWrapperMain", JAVA_MAVEN},
    {"org.mvndaemon.mvnd.client.DefaultClient", JAVA_MVND},
    {"org.mvndaemon.mvnd.common.MavenDaemon", JAVA_MVND_DAEMON},
    {"*MavenWrapperDownloader*", JAVA_BUILD_WORKER},
    {"JvmConfigParser.java", JAVA_BUILD_WORKER}, // in the script of Maven 4
    {"JavaProbe", JAVA_JDK_TOOL},                // with which Gradle learns a JDK's version
};

// The value of each is the next argument.
static const char *const options_with_values[] = {
    "-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path",
    "--add-modules", "--limit-modules", "--add-exports", "--add-opens", "--add-reads",
    "--patch-module", "--enable-native-access", "--source",
};

static const char *const monitors[] = {"jcmd", "jfr", "jinfo", "jmap", "jps", "jstack", "jstat"};

static const char *const jdk_tools[] = {
    "jar", "jarsigner", "javac", "javadoc", "javap", "jdeps", "jlink", "jmod", "jpackage",
    "keytool",
};
// clang-format on

#define IS_AMONG(text, list) is_among(text, list, COUNT_OF(list))

static bool is_among(const char *text, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_is(text, list[i]))
            return true;
    return false;
}

static bool has_argument(char *const *argv, size_t count, const char *pattern)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(pattern, argv[i], 0) == 0)
            return true;
    return false;
}

// Gives the index of the main class, jar or source; or `count` if there is none.
static size_t find_main(char *const *argv, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (IS_AMONG(argv[i], options_with_values))
            i++;
        else if (*argv[i] != '-' && *argv[i] != '@')
            return i;
    }
    return count;
}

// Other programs start through Classworlds too.
static enum java_role role_under_classworlds(char *const *argv, size_t count)
{
    if (has_argument(argv, count, "-Dclassworlds.conf=*mvnd-client.conf"))
        return JAVA_MVND;
    if (has_argument(argv, count, "-Dclassworlds.conf=*mvnd-*.conf"))
        return JAVA_MVND_DAEMON;
    return has_argument(argv, count, "-Dmaven.home=*") ? JAVA_MAVEN : JAVA_PROGRAM;
}

enum java_role java_command_role(char *const *argv, size_t count)
{
    if (!count)
        return JAVA_PROGRAM;
    if (IS_AMONG(basename(*argv), monitors))
        return JAVA_MONITOR;
    if (IS_AMONG(basename(*argv), jdk_tools))
        return JAVA_JDK_TOOL;
    // Maven's script asks this before it starts Maven, so no build tool is above it.
    if (count == 3 && text_is(argv[1], "--enable-native-access=ALL-UNNAMED") &&
        text_is(argv[2], "-version"))
        return JAVA_BUILD_WORKER;
    size_t index = find_main(argv, count);
    if (index == count)
        return has_argument(argv, count, "-*version") ? JAVA_JDK_TOOL : JAVA_PROGRAM;

    const char *name = basename(argv[index]);
    if (text_is(name, "org.codehaus.plexus.classworlds.launcher.Launcher"))
        return role_under_classworlds(argv, count);
    // Gradle starts the JVMs of tests and those of compilers alike, but for their names.
    if (text_is(name, "worker.org.gradle.process.internal.worker.GradleWorkerMain"))
        return has_argument(argv, count, "*Gradle Worker Daemon*") ? JAVA_BUILD_WORKER
                                                                   : JAVA_PROGRAM;
    for (size_t i = 0; i < COUNT_OF(mains); i++)
        if (fnmatch(mains[i].pattern, name, 0) == 0)
            return mains[i].role;
    return JAVA_PROGRAM;
}
