#include "recorder/sources/class_sources.h"

#include "base/text.h"
#include "base/urls.h"
#include "recorder/sources/capture.h"
#include "recorder/sources/packages.h"
#include "recorder/sources/source_tree.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FARTHEST_UP = 6 }; // as from build/classes/kotlin/jvm/test

// A folder or a jar that classes are loaded from.
struct class_origin {
    char *path;                           // NULL for a library
    char *source_set;                     // between slashes, as in "/test/"
    struct source_tree *module, *project; // either may be NULL
    struct timespec changed_at;
};

static bool has_entry(const char *folder, const char *name)
{
    char *path = format_text("%s/%s", folder, name);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

static bool has_build_file(const char *folder)
{
    static const char *const names[] = {"pom.xml",         "build.gradle", "build.gradle.kts",
                                        "settings.gradle", "build.sbt",    "settings.gradle.kts",
                                        "build.xml",       "build.mill"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (has_entry(folder, names[i]))
            return true;
    return false;
}

// Cuts a path down to its folder. Gives false instead of reaching the root.
static bool go_up(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash || slash == path)
        return false;
    *slash = 0;
    return true;
}

// The whole file system is never searched.
static struct source_tree *tree_at(struct class_sources *sources, const char *root)
{
    if (strlen(root) <= strlen("/"))
        return NULL;
    ARRAY_EACH (tree, &sources->trees)
        if (text_is((*tree)->root, root))
            return *tree;
    struct source_tree *tree = allocate(sizeof *tree);
    tree->root = copy_text(root);
    return ARRAY_PUSH(&sources->trees, tree);
}

// The project is the outermost build of the checkout that the JVM runs in, or else its directory.
static struct source_tree *find_project(struct class_sources *sources, const char *directory)
{
    char *folder = copy_text(directory);
    size_t length = strlen(folder);
    do
        length = has_build_file(folder) ? strlen(folder) : length;
    while (!has_entry(folder, ".git") && go_up(folder));
    free(folder);
    char *root = format_text("%.*s", (int)length, directory);
    struct source_tree *project = tree_at(sources, root);
    free(root);
    return project;
}

// A jar counts only if it lies in a folder of the module's output.
static struct source_tree *find_module(struct class_sources *sources, const char *path, bool is_jar)
{
    char *folder = copy_text(path);
    struct source_tree *module = NULL;
    for (int up = 0; !module && up < FARTHEST_UP; up++) {
        const char *name = basename(folder);
        bool is_output = text_is(name, "target") || text_is(name, "build") || text_is(name, "out");
        if (!go_up(folder))
            break;
        if ((is_output || !is_jar) && (has_build_file(folder) || has_entry(folder, "src")))
            module = tree_at(sources, folder);
    }
    free(folder);
    return module;
}

// Hidden folders hold the caches of build tools.
static bool is_openly_in(const struct source_tree *tree, const char *path)
{
    if (!tree || !starts_with(path, tree->root))
        return false;
    path += strlen(tree->root);
    return *path == '/' && !strstr(path, "/.");
}

// A module's jar may have been installed in a local repository. Gives the one that the project
// built, or NULL.
static char *find_original_jar(struct source_tree *project, const char *path,
                               const struct stat *installed)
{
    if (!project || !has_build_file(project->root))
        return NULL;
    const json_t *jars = source_tree_find(project, basename(path), installed->st_ctim);
    for (size_t i = 0; i < json_array_size(jars); i++) {
        const char *jar = json_string_value(json_array_get(jars, i));
        struct stat built;
        if (stat(jar, &built) == 0 && built.st_size == installed->st_size)
            return copy_text(jar);
    }
    return NULL;
}

// For a jar inside another, as Spring Boot nests them, this gives the outer one.
static char *path_of_origin(const char *url)
{
    url += starts_with(url, "jar:") ? strlen("jar:") : 0;
    if (!starts_with(url, "file:") && !starts_with(url, "nested:"))
        return NULL;
    url = strchr(url, ':') + 1;
    url += strspn(url, "/");
    const char *nested = strstr(url, ".jar!/") ?: strstr(url, ".jar/!");
    size_t length = nested ? (size_t)(nested - url) + strlen(".jar") : strlen(url);
    length -= length && url[length - 1] == '/';
    char *plain = format_text("file:///%.*s", (int)length, url), *path = url_to_path(plain, NULL);
    free(plain);
    return path;
}

// Gradle names a folder of classes after its source set. Maven and sbt have "classes" for main, and
// "test-classes" for test.
static char *source_set_of(const char *path, bool is_jar)
{
    const char *name = basename(path);
    if (is_jar || text_is(name, "classes"))
        return copy_text("/main/");
    return format_text("/%.*s/", (int)((strstr(name, "-classes") ?: strchr(name, 0)) - name), name);
}

static struct class_origin describe_origin(struct class_sources *sources, struct loaded_class class)
{
    char *path = path_of_origin(class.origin);
    struct stat status;
    if (!path || stat(path, &status) != 0) {
        free(path);
        return (struct class_origin){0};
    }
    bool is_jar = !S_ISDIR(status.st_mode) && !text_is(basename(path), basename(class.path));
    struct class_origin origin = {.path = path,
                                  .source_set = source_set_of(path, is_jar),
                                  .module = find_module(sources, path, is_jar),
                                  .project = find_project(sources, class.directory),
                                  .changed_at = status.st_ctim};
    if (!is_jar || is_openly_in(origin.module, path) || is_openly_in(origin.project, path))
        return origin;
    origin.path = find_original_jar(origin.project, path, &status);
    origin.module = origin.path ? find_module(sources, origin.path, true) : NULL;
    free(path);
    return origin;
}

static const struct class_origin *origin_of(struct class_sources *sources,
                                            struct loaded_class class)
{
    const size_t *index =
        hash_map_find(&sources->origins_by_url, class.origin, strlen(class.origin));
    if (index)
        return sources->origins.items[*index];
    hash_map_set(&sources->origins_by_url, class.origin, strlen(class.origin),
                 sources->origins.count);
    struct class_origin *origin = allocate(sizeof *origin);
    *origin = describe_origin(sources, class);
    return ARRAY_PUSH(&sources->origins, origin);
}

// One file of Scala may also hold packages below its first.
static bool declares_package(const char *file, const char *class_path)
{
    struct buffer text = {0};
    bool is_read = capture_read_file(NULL, file, &text);
    char *declared = package_of_source(is_read ? (char *)text.data : "");
    size_t length = strlen(declared);
    bool has_start = is_read && strncmp(class_path, declared, length) == 0;
    free(declared);
    free(text.data);
    if (!has_start)
        return false;
    const char *rest = class_path + length;
    bool is_below = length && *rest == '/';
    if (is_below && text_is(strrchr(file, '.'), ".scala"))
        return true;
    return (is_below || rest == class_path) && !strchr(rest + is_below, '/');
}

// Says how well a file of the right name fits. It is 0 if the file is not the class's source.
static int rate(const struct source_tree *tree, const struct class_origin *origin, const char *file,
                const char *class_path)
{
    enum { FITS = 1, IS_IN_PACKAGE_FOLDER = 2, IS_IN_SOURCE_SET = 4, IS_NO_RESOURCE = 8 };
    const char *inner = file + strlen(tree->root);
    size_t before = strlen(inner) - strlen(class_path);
    bool is_in_package_folder = strlen(inner) > strlen(class_path) && inner[before - 1] == '/' &&
                                text_is(inner + before, class_path);
    if (!declares_package(file, class_path))
        return 0;
    char *root = format_text("%.*s", (int)(is_in_package_folder ? before : strlen(inner)), inner);
    int rating = FITS + is_in_package_folder * IS_IN_PACKAGE_FOLDER +
                 (strstr(root, origin->source_set) ? IS_IN_SOURCE_SET : 0) +
                 (strstr(root, "/resources/") ? 0 : IS_NO_RESOURCE);
    free(root);
    return rating;
}

// Within a module the shallowest of equal files is its own, and not a copy or a submodule's. Across
// a project nothing tells them apart, and no source is better than a wrong one.
static char *find_in_tree(struct source_tree *tree, const struct class_origin *origin,
                          const char *class_path)
{
    if (!tree)
        return NULL;
    const json_t *files = source_tree_find(tree, basename(class_path), origin->changed_at);
    const char *best = NULL;
    int best_rating = 0;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = json_string_value(json_array_get(files, i));
        int rating = rate(tree, origin, file, class_path);
        if (rating > best_rating) {
            best = file;
            best_rating = rating;
        } else if (rating == best_rating && tree != origin->module) {
            best = NULL;
        }
    }
    return best ? copy_text(best) : NULL;
}

static char *find_below(const char *folder, const char *root, const char *class_path)
{
    char *file = format_text("%s%s/%s", text_is(folder, "/") ? "" : folder, root, class_path);
    if (access(file, R_OK) == 0)
        return file;
    free(file);
    return NULL;
}

// Without a build tool, sources tend to lie in one of a few folders near the classes.
static char *find_near(const char *start, int farthest, const char *class_path)
{
    static const char *const roots[] = {"", "/src", "/test", "/src/main/java", "/src/test/java"};
    char *folder = copy_text(start), *found = NULL;
    do
        for (size_t i = 0; !found && i < COUNT_OF(roots); i++)
            found = find_below(folder, roots[i], class_path);
    while (!found && farthest-- && go_up(folder));
    free(folder);
    return found;
}

char *class_sources_find(struct class_sources *sources, struct loaded_class class)
{
    const struct class_origin *origin = origin_of(sources, class);
    if (!origin->path)
        return NULL;
    if (text_is(basename(origin->path), basename(class.path))) // as in `java Main.java`
        return copy_text(origin->path);
    char *found = find_below(origin->path, "", class.path);
    found = found ?: find_in_tree(origin->module, origin, class.path);
    found = found ?: find_near(origin->path, FARTHEST_UP, class.path);
    found = found ?: find_near(class.directory, 0, class.path);
    if (!found && origin->project != origin->module)
        found = find_in_tree(origin->project, origin, class.path);
    return found;
}

void class_sources_free(struct class_sources *sources)
{
    ARRAY_EACH (origin, &sources->origins) {
        free((*origin)->path);
        free((*origin)->source_set);
        free(*origin);
    }
    ARRAY_EACH (tree, &sources->trees) {
        source_tree_free(*tree);
        free(*tree);
    }
    free(sources->origins.items);
    free(sources->trees.items);
    hash_map_free(&sources->origins_by_url);
}
