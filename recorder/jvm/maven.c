#include "recorder/jvm/maven.h"

#include "base/text.h"
#include "recorder/sources/capture.h"

#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_FILES = 1 << 14, MOST_PROPERTIES = 64 };

#define SPACES " \t\r\n"

struct project {
    text_list words;   // of the command and of .mvn/maven.config
    text_list poms;    // real paths, which are read in this order
    struct buffer xml; // of the settings and of all POMs that have been read
    char *repository;
};

// Gives the text of the next such element, to be freed, and moves past it. Gives NULL at the end.
static char *next_element(const char **xml, const char *name)
{
    char *opening = format_text("<%s>", name), *closing = format_text("</%s>", name);
    const char *start = *xml ? strstr(*xml, opening) : NULL;
    *xml = start ? strstr(start, closing) : NULL;
    char *text = NULL;
    if (*xml) {
        start += strlen(opening);
        start += strspn(start, SPACES);
        const char *end = *xml;
        while (end > start && strchr(SPACES, end[-1]))
            end--;
        text = format_text("%.*s", (int)(end - start), start);
    }
    free(opening);
    free(closing);
    return text;
}

static char *first_element(const char *xml, const char *name)
{
    return next_element(&xml, name);
}

// Gives what the last word that begins with `start` has after it, or NULL.
static const char *option_value(const struct project *project, const char *start)
{
    const char *value = NULL;
    ARRAY_EACH (word, &project->words)
        if (starts_with(*word, start))
            value = *word + strlen(start);
    return value;
}

// Gives the value of an option such as -f or --file, or NULL.
static const char *find_option(const struct project *project, const char *brief, const char *whole)
{
    const text_list *words = &project->words;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        if ((text_is(word, brief) || text_is(word, whole)) && i + 1 < words->count)
            return words->items[i + 1];
        if (starts_with(word, whole) && word[strlen(whole)] == '=')
            return word + strlen(whole) + 1;
    }
    return NULL;
}

static char *resolve(const char *folder, const char *path)
{
    return *path == '/' ? copy_text(path) : format_text("%s/%s", folder, path);
}

// `path` names a POM or its folder.
static void add_pom(struct project *project, const char *folder, const char *path)
{
    char *whole = resolve(folder, path);
    struct stat status;
    bool is_folder = stat(whole, &status) == 0 && S_ISDIR(status.st_mode);
    char *file = format_text("%s%s", whole, is_folder ? "/pom.xml" : "");
    char *real = realpath(file, NULL);
    if (real && project->poms.count < MOST_FILES && !text_list_has(&project->poms, real))
        ARRAY_PUSH(&project->poms, real);
    else
        free(real);
    free(file);
    free(whole);
}

// A parent is in the checkout, or else in the local repository.
static void add_parent(struct project *project, const char *folder, const char *parent)
{
    char *relative = first_element(parent, "relativePath");
    char *group = first_element(parent, "groupId"), *name = first_element(parent, "artifactId");
    char *version = first_element(parent, "version");
    add_pom(project, folder, relative ?: "..");
    if (group && name && version) {
        for (char *dot = group; (dot = strchr(dot, '.'));)
            *dot = '/';
        char *path = format_text("%s/%s/%s/%s-%s.pom", group, name, version, name, version);
        add_pom(project, project->repository, path);
        free(path);
    }
    free(relative);
    free(group);
    free(name);
    free(version);
}

static void read_pom(struct project *project, const char *path)
{
    struct buffer pom = {0};
    if (!capture_read_file(NULL, path, &pom)) {
        free(pom.data);
        return;
    }
    buffer_append(&project->xml, pom.data, strlen((char *)pom.data));
    char *copy = copy_text(path), *folder = dirname(copy);
    static const char *const children[] = {"module", "subproject"};
    for (size_t i = 0; i < COUNT_OF(children); i++) {
        const char *rest = (char *)pom.data;
        for (char *child; (child = next_element(&rest, children[i])); free(child))
            add_pom(project, folder, child);
    }
    char *parent = first_element((char *)pom.data, "parent");
    if (parent)
        add_parent(project, folder, parent);
    free(parent);
    free(copy);
    free(pom.data);
}

static void read_configuration(struct project *project, const char *folder)
{
    const char *root = option_value(project, "-Dmaven.multiModuleProjectDirectory=") ?: folder;
    char *path = format_text("%s/.mvn/maven.config", root), *rest = NULL;
    struct buffer text = {0};
    if (capture_read_file(NULL, path, &text))
        for (char *at = (char *)text.data, *word; (word = strtok_r(at, SPACES, &rest)); at = NULL)
            ARRAY_PUSH(&project->words, copy_text(word));
    free(text.data);
    free(path);
}

static void read_settings(struct project *project, const char *folder)
{
    const char *home = option_value(project, "-Duser.home=") ?: getenv("HOME") ?: "";
    const char *given = find_option(project, "-s", "--settings");
    char *path = given ? resolve(folder, given) : format_text("%s/.m2/settings.xml", home);
    struct buffer settings = {0};
    if (capture_read_file(NULL, path, &settings))
        buffer_append(&project->xml, settings.data, strlen((char *)settings.data));
    free(settings.data);
    free(path);

    const char *chosen = option_value(project, "-Dmaven.repo.local=");
    project->repository = chosen ? resolve(folder, chosen)
                                 : first_element((char *)project->xml.data, "localRepository")
                                       ?: format_text("%s/.m2/repository", home);
}

// Adds the name of the property that a value refers to, if it does.
static void add_referred(text_list *names, const char *value)
{
    if (!starts_with(value, "${"))
        return;
    value += strlen("${");
    char *name = format_text("%.*s", (int)strcspn(value, "}"), value);
    if (names->count < MOST_PROPERTIES && !text_list_has(names, name))
        ARRAY_PUSH(names, name);
    else
        free(name);
}

// A plugin's parameter takes its value from an element or a property of its name, and either may
// refer to another property.
static bool may_be_set_to(const struct project *project, const char *parameter, const char *wanted)
{
    bool may = false;
    text_list names = {0};
    ARRAY_PUSH(&names, copy_text(parameter));
    for (size_t i = 0; !may && i < names.count; i++) {
        char *setting = format_text("%s=%s", names.items[i], wanted);
        ARRAY_EACH (word, &project->words)
            may |= text_is(*word + (starts_with(*word, "-D") ? strlen("-D") : 0), setting);
        free(setting);
        const char *rest = (char *)project->xml.data;
        for (char *value; (value = next_element(&rest, names.items[i])); free(value)) {
            may |= text_is(value, wanted);
            add_referred(&names, value);
        }
    }
    text_list_free(&names);
    return may;
}

// Goals such as exec:java and jetty:run start the user's program without a new JVM.
static bool has_running_goal(const struct project *project)
{
    ARRAY_EACH (word, &project->words)
        if (fnmatch("[!-]*:java", *word, 0) == 0 || fnmatch("[!-]*:java@*", *word, 0) == 0 ||
            fnmatch("[!-]*:run*", *word, 0) == 0)
            return true;
    return false;
}

bool maven_may_run_program(const struct process *maven)
{
    struct project project = {0};
    ARRAY_EACH (argument, &maven->argv)
        ARRAY_PUSH(&project.words, copy_text(*argument));
    read_configuration(&project, maven->directory);
    read_settings(&project, maven->directory);
    add_pom(&project, maven->directory, find_option(&project, "-f", "--file") ?: ".");
    for (size_t i = 0; i < project.poms.count; i++)
        read_pom(&project, project.poms.items[i]);

    bool may = has_running_goal(&project) || may_be_set_to(&project, "forkCount", "0") ||
               may_be_set_to(&project, "forkMode", "never") ||
               may_be_set_to(&project, "forkMode", "none");
    text_list_free(&project.words);
    text_list_free(&project.poms);
    free(project.xml.data);
    free(project.repository);
    return may;
}
