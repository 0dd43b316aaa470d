#include "recorder/jvm/agent/boot_files.h"

#include "recorder/jvm/agent/objects.h"

#include <fcntl.h>
#include <ftw.h>
#include <search.h>
#include <stdio.h>
#include <sys/mman.h>

enum { MOST_OPEN_FOLDERS = 16, MOST_WALKED = 200000 };

static void *files; // a replay's, in a tree by path

// The walk of a folder, which only a recording makes.
static const char *walked_root;
static size_t walked_count;

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const struct boot_file *)left)->path, ((const struct boot_file *)right)->path);
}

const struct boot_file *boot_files_find(const char *path)
{
    struct boot_file **found = tfind(&(struct boot_file){.path = path}, &files, compare_paths);
    return found ? *found : NULL;
}

static void add_file(struct boot_file file)
{
    struct boot_file *fresh = malloc(sizeof *fresh);
    if (!fresh)
        abort();
    *fresh = file;
    struct boot_file **place = tsearch(fresh, &files, compare_paths);
    if (!place)
        abort();
    *place = fresh; // HotSpot may still have the old one open
}

// A file without a path ends the list, and gives false.
static bool transfer_file(struct boot_file file)
{
    tape_begin(EVENT_JAVA_AGENT);
    file.path = tape_text(file.path);
    file.is_folder = tape_integer(file.is_folder);
    file.bytes = tape_view(file.bytes, &file.size);
    tape_end();
    if (replaying && file.path)
        add_file(file);
    return file.path;
}

static void record_file(const char *path, size_t size)
{
    long descriptor = kernel_call(SYS_open, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    long bytes = kernel_call(SYS_mmap, NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    kernel_call(SYS_close, descriptor);
    if (kernel_failed(bytes))
        return;
    transfer_file((struct boot_file){.path = path, .bytes = (void *)bytes, .size = size});
    kernel_call(SYS_munmap, bytes, size);
}

// HotSpot joins the folder as it was given, a slash, and the class's name.
static int record_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)place;
    if (++walked_count > MOST_WALKED)
        tape_abandon("%s is on its boot class path, and has more than %d files", walked_root,
                     MOST_WALKED);
    const char *extension = strrchr(path, '.');
    if (type == FTW_F && S_ISREG(status->st_mode) && extension && !strcmp(extension, ".class")) {
        FREED char *joined =
            format("%s/%s", walked_root, path + strlen(walked_root) + strlen("/./"));
        record_file(joined, (size_t)status->st_size);
    }
    return tape_abandoned;
}

static void record_path(const char *path)
{
    struct stat status;
    if (kernel_call(SYS_stat, path, &status) < 0)
        return;
    if (S_ISREG(status.st_mode))
        record_file(path, (size_t)status.st_size);
    if (!S_ISDIR(status.st_mode))
        return;
    transfer_file((struct boot_file){.path = path, .is_folder = true});
    walked_root = path;
    walked_count = 0;
    FREED char *start = format("%s/.", path); // nftw() would drop a slash at the end
    nftw(start, record_entry, MOST_OPEN_FOLDERS, 0);
}

void boot_files_keep(const char *path)
{
    if (!is_java_thread_on_tape() || !tape_has_rules(RULES_WITH_JAVA_AGENTS))
        return;
    if (!replaying)
        record_path(path);
    while (transfer_file((struct boot_file){0}))
        continue;
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

// The patches of a module that the boot loader does not define are read by Java code, on the tape.
static const char *paths_in_option(const char *option)
{
    const char *patch = after_prefix(option, "--patch-module=");
    if (!patch)
        return after_prefix(option, "-Xbootclasspath/a:");
    const char *equals = strchr(patch, '=');
    bool is_of_jdk = after_prefix(patch, "java.") || after_prefix(patch, "jdk.");
    return equals && is_of_jdk ? equals + 1 : NULL;
}

void boot_files_keep_for_option(const char *option)
{
    FREED char *paths = format("%s", paths_in_option(option) ?: "");
    for (char *rest = paths; rest && *rest;)
        boot_files_keep(strsep(&rest, ":"));
}

void boot_files_note_jar(const char *path)
{
    static const char empty_zip[22] = "PK\5\6"; // only the end of a central directory
    struct stat status;
    if (!is_java_thread_on_tape())
        return;
    tape_begin(EVENT_JAVA_AGENT);
    bool exists = tape_integer(!replaying && kernel_call(SYS_stat, path, &status) == 0);
    tape_end();
    if (replaying && exists && !boot_files_find(path))
        add_file((struct boot_file){
            .path = format("%s", path), .bytes = empty_zip, .size = sizeof empty_zip});
}

// The program calls these libraries too, so their own calls of libc would go on the tape.
#define READERS(X) X(ZIP_Open) X(ZIP_Close) X(ZIP_FindEntry) X(ZIP_ReadEntry) X(JDK_Canonicalize)

#define X(name)                                                                                    \
    static long (*real_##name)(long, long, long, long);                                            \
    static long call_##name(long a, long b, long c, long d)                                        \
    {                                                                                              \
        bool was_in_program = self.in_program;                                                     \
        self.in_program = false;                                                                   \
        long result = real_##name(a, b, c, d);                                                     \
        self.in_program = was_in_program;                                                          \
        return result;                                                                             \
    }
READERS(X)
#undef X

// A replay knows each file by the path that was given.
static int keep_path(const char *path, char *canonical, int room)
{
    return snprintf(canonical, (size_t)room, "%s", path) < room ? 0 : -1;
}

void *boot_files_find_hook(const char *name, void *real)
{
    if (replaying && !strcmp(name, "JDK_Canonicalize"))
        return keep_path;
#define X(each)                                                                                    \
    if (strcmp(name, #each) == 0) {                                                                \
        real_##each = real;                                                                        \
        return call_##each;                                                                        \
    }
    READERS(X)
#undef X
    return NULL;
}
