// Tells the JVMs of build tools from programs, and finds the sources of classes in their projects.
#include "base/text.h"
#include "recorder/jvm/java_command.h"
#include "recorder/jvm/maven.h"
#include "recorder/sources/class_sources.h"
#include "recorder/sources/packages.h"
#include "tests/unit/store_support.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void put(const char *path, const char *text)
{
    char *copy = copy_text(path);
    for (char *slash = copy; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = 0;
        mkdir(copy, 0700);
    }
    free(copy);
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static text_list words_of(const char *command)
{
    text_list words = {0};
    char *copy = copy_text(command), *rest = copy;
    while (rest)
        ARRAY_PUSH(&words, copy_text(strsep(&rest, "|")));
    free(copy);
    return words;
}

static void commands_have_roles(void **state)
{
    static const struct {
        const char *command;
        enum java_role role;
    } rows[] = {
        {"java|-Xmx64m|-classpath||-jar|/a b/gradle/wrapper/gradle-wrapper.jar|test", JAVA_GRADLE},
        {"java|-cp|gradle-wrapper.jar|Main|org.gradle.launcher.GradleMain", JAVA_PROGRAM},
        {"java|@path|worker.org.gradle.process.internal.worker.GradleWorkerMain|"
         "'Gradle Test Executor 1'",
         JAVA_PROGRAM},
        {"java|@path|worker.org.gradle.process.internal.worker.GradleWorkerMain|"
         "'Gradle Worker Daemon 1'",
         JAVA_BUILD_WORKER},
        {"java|-Dmaven.home=/m|org.codehaus.plexus.classworlds.launcher.Launcher", JAVA_MAVEN},
        {"java|org.codehaus.plexus.classworlds.launcher.Launcher", JAVA_PROGRAM},
        {"/jdk/bin/jstack|12", JAVA_MONITOR},
        {"java|--version", JAVA_JDK_TOOL},
        {"java|--enable-native-access=ALL-UNNAMED|-version", JAVA_BUILD_WORKER},
        {"java|Main|--version", JAVA_PROGRAM},
        {"java|-cp", JAVA_PROGRAM},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        text_list words = words_of(rows[i].command);
        assert_int_equal(java_command_role(words.items, words.count), rows[i].role);
        text_list_free(&words);
    }
}

static bool maven_runs_program(const char *command)
{
    struct process maven = {.argv = words_of(command), .directory = getcwd(NULL, 0)};
    ARRAY_PUSH(&maven.argv, copy_text("-Duser.home=."));
    bool runs = maven_may_run_program(&maven);
    process_free(&maven);
    return runs;
}

static void maven_runs_tests_itself_only_if_told_to(void **state)
{
    put("pom.xml", "<module>till</module><module>.</module><forks>1C</forks>");
    put("till/pom.xml", "<forkCount>${forks}</forkCount><forks>${forks}</forks>");
    assert_false(maven_runs_program("test"));
    assert_true(maven_runs_program("test|-Dforks=0"));
    assert_true(maven_runs_program("test|-D|forkCount=0"));
    assert_true(maven_runs_program("exec:java"));

    put("other/pom.xml", "<parent><groupId>a.b</groupId><artifactId>c</artifactId>"
                         "<version>1</version></parent>");
    assert_false(maven_runs_program("-f|other|test"));
    put(".m2/repository/a/b/c/1/c-1.pom", "<forkCount>\n  0\n</forkCount>");
    assert_true(maven_runs_program("-f|other|test"));
    assert_false(maven_runs_program("test"));
    put(".mvn/maven.config", "-B\n-DforkMode=never\n");
    assert_true(maven_runs_program("test"));
}

static void sources_declare_packages(void **state)
{
    static const char *const rows[][2] = {
        {"/* package no; */ // package no\npackage shop.till;class A {}", "shop/till"},
        {"\xef\xbb\xbf@file:[JvmName(\"a)\\\"\") B]\n@file:C\npackage shop.`in`\n", "shop/in"},
        {"package shop\npackage till\n\npackage object sums {}", "shop/till/sums"},
        {"import a.b; class packaged {}", ""},
        {"@A(\"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char *package = package_of_source(rows[i][0]);
        assert_string_equal(package, rows[i][1]);
        free(package);
    }
}

// The JVM runs in the module "app". All paths start at the test's folder.
static void assert_source(const char *origin, const char *path, const char *expected)
{
    char *here = getcwd(NULL, 0), *directory = format_text("%s/work/app", here);
    char *url = format_text("file:%s/%s", here, origin);
    struct class_sources sources = {0};
    char *found = class_sources_find(
        &sources, (struct loaded_class){.directory = directory, .origin = url, .path = path});
    assert_string_equal(found ? found + strlen(here) + 1 : "none", expected);
    class_sources_free(&sources);
    free(found);
    free(url);
    free(directory);
    free(here);
}

static void classes_have_sources(void **state)
{
    static const char *const rows[][3] = {
        {"work/app/build/classes/java/smoke/", "shop/A.java",
         "work/app/src/smoke/java/shop/A.java"},
        {"work/app/build/classes/java/test/", "shop/A.java", "work/app/src/test/java/shop/A.java"},
        {"work/app/target/classes/", "shop/B.java", "work/app/target/generated/x/shop/B.java"},
        {"work/app/target/classes/", "shop/C.kt", "work/app/src/main/kotlin/more/C.kt"},
        {"work/app/target/classes/", "shop/deep/D.scala", "work/app/src/main/scala/D.scala"},
        {"work/core/target/core.jar", "shop/A.java", "work/core/src/main/java/shop/A.java"},
        {"repository/core.jar", "shop/A.java", "work/core/src/main/java/shop/A.java"},
        {"work/app/lib/copy.jar", "shop/E.groovy", "work/core/code/E.groovy"},
    };
    put("work/.git/HEAD", "");
    put("work/settings.gradle", "");
    put("work/app/src/main/kotlin/C.kt", "package other");
    put("repository/library.jar", "");
    put("work/app/.cache/library.jar", "");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char *file = format_text("%s%s", rows[i][0], strstr(rows[i][0], ".jar") ? "" : "A.class");
        put(file, "bytes");
        put(rows[i][2], "package shop;");
        free(file);
    }
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_source(rows[i][0], rows[i][1], rows[i][2]);
    assert_source("repository/library.jar", "shop/A.java", "none");
    assert_source("work/app/.cache/library.jar", "shop/A.java", "none");
    assert_source("work/app/target/classes/", "third/C.kt", "none");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_have_roles),
        SCRATCH_TEST(maven_runs_tests_itself_only_if_told_to),
        cmocka_unit_test(sources_declare_packages),
        SCRATCH_TEST(classes_have_sources),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
