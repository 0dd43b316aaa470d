#include "recorder/sources/source_tree.h"

#include "base/hash_map.h"
#include "base/memory.h"
#include "base/text.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

// The job waits if the launcher takes long. The shallowest folders are read first.
enum { MOST_ENTRIES = 1000000 };

struct walk {
    struct source_tree *tree;
    ARRAY(char *) folders, links; // a folder that is linked to is read only after all others
    struct hash_map seen;         // folders, by device and inode
    size_t entries;
};

static bool is_listed(const char *name)
{
    static const char *const extensions[] = {".java", ".kt", ".scala", ".groovy", ".jar"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (text_is(strrchr(name, '.'), extensions[i]))
            return true;
    return false;
}

static void add_file(struct source_tree *tree, const char *folder, const char *name)
{
    if (!json_object_get(tree->by_name, name))
        json_object_set_new_nocheck(tree->by_name, name, json_array());
    char *path = format_text("%s/%s", folder, name);
    json_array_append_new(json_object_get(tree->by_name, name), json_string_nocheck(path));
    free(path);
}

static bool is_first_visit(struct walk *walk, DIR *folder)
{
    struct stat status;
    if (fstat(dirfd(folder), &status) != 0)
        return false;
    const uint64_t identity[] = {status.st_dev, status.st_ino};
    if (hash_map_find(&walk->seen, identity, sizeof identity))
        return false;
    hash_map_set(&walk->seen, identity, sizeof identity, 0);
    return true;
}

// Some file systems do not say what an entry is.
static void take_entry(struct walk *walk, const char *folder, const struct dirent *entry)
{
    const char *name = entry->d_name;
    if (*name == '.' || text_is(name, "node_modules"))
        return;
    if (entry->d_type != DT_DIR && is_listed(name))
        add_file(walk->tree, folder, name);
    else if (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN)
        ARRAY_PUSH(&walk->folders, format_text("%s/%s", folder, name));
    else if (entry->d_type == DT_LNK)
        ARRAY_PUSH(&walk->links, format_text("%s/%s", folder, name));
}

// It takes `path`.
static void read_folder(struct walk *walk, char *path)
{
    DIR *folder = walk->entries < MOST_ENTRIES ? opendir(path) : NULL;
    if (folder && is_first_visit(walk, folder))
        for (const struct dirent *entry; (entry = readdir(folder)); walk->entries++)
            take_entry(walk, path, entry);
    if (folder)
        closedir(folder);
    free(path);
}

static void read_tree(struct source_tree *tree)
{
    json_decref(tree->by_name);
    tree->by_name = json_object();
    clock_gettime(CLOCK_REALTIME_COARSE, &tree->read_at);
    struct walk walk = {.tree = tree};
    ARRAY_PUSH(&walk.folders, copy_text(tree->root));
    for (size_t folder = 0, link = 0; folder < walk.folders.count || link < walk.links.count;)
        read_folder(&walk, folder < walk.folders.count ? walk.folders.items[folder++]
                                                       : walk.links.items[link++]);
    free(walk.folders.items);
    free(walk.links.items);
    hash_map_free(&walk.seen);
}

static bool is_before(struct timespec left, struct timespec right)
{
    return left.tv_sec != right.tv_sec ? left.tv_sec < right.tv_sec : left.tv_nsec < right.tv_nsec;
}

const json_t *source_tree_find(struct source_tree *tree, const char *name,
                               struct timespec changed_at)
{
    // A file from the future would have the tree read at each call.
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    if (!tree->by_name || (is_before(tree->read_at, changed_at) && !is_before(now, changed_at)))
        read_tree(tree);
    return json_object_get(tree->by_name, name);
}

void source_tree_free(struct source_tree *tree)
{
    json_decref(tree->by_name);
    free(tree->root);
}
