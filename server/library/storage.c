#include "server/library/storage.h"

#include "base/memory.h"
#include "server/library/quotas.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXTENSION ".reprise"

// A server that was just stopped may take a moment to go.
enum { LOCK_ATTEMPTS = 100, LOCK_PAUSE_US = 20000 };

char *storage_path(const struct storage *storage, const char *id)
{
    return format_text("%s/recordings/%s" EXTENSION, storage->directory, id);
}

char *storage_pending_path(const struct storage *storage, const char *id)
{
    return format_text("%s/pending/%s" EXTENSION, storage->directory, id);
}

static bool sync_path(const char *path, const char *name, struct error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool synced = (file >= 0 && fsync(file) == 0) || fail_errno(error, "%s cannot be saved", name);
    if (file >= 0)
        close(file);
    return synced;
}

bool storage_sync_file(const char *path, const char *name, struct error *error)
{
    char *folder = format_text("%.*s", (int)(strrchr(path, '/') - path), path);
    bool synced = sync_path(path, name, error) && sync_path(folder, name, error);
    free(folder);
    return synced;
}

json_t *storage_find(const struct storage *storage, const char *id, struct error *error)
{
    struct index_filter filter = {.id = id, .limit = 1, .failures = INDEXED_FAILURES};
    json_t *rows = index_list(storage->index, &filter, error);
    if (!rows)
        return NULL;
    json_t *row = json_array_size(rows) ? json_incref(json_array_get(rows, 0)) : json_null();
    json_decref(rows);
    return row;
}

// Takes a file out of pending/: to recordings/ if the index has its row, or else by deleting it.
static bool resolve_pending(const struct storage *storage, const char *id, struct error *error)
{
    json_t *row = storage_find(storage, id, error);
    if (!row)
        return false;
    char *pending = storage_pending_path(storage, id), *kept = storage_path(storage, id);
    bool resolved = (json_is_null(row) ? unlink(pending) : rename(pending, kept)) == 0 ||
                    errno == ENOENT || fail_errno(error, "%s cannot be moved", pending);
    free(pending);
    free(kept);
    json_decref(row);
    return resolved;
}

bool storage_add(struct storage *storage, json_t *recording, struct error *error)
{
    bool added = index_add(storage->index, recording, error);
    if (added)
        storage->bytes += (uint64_t)integer_at(recording, "size");
    return resolve_pending(storage, text_at(recording, "id"), error) && added;
}

bool storage_remove(struct storage *storage, const json_t *recording, struct error *error)
{
    const char *id = text_at(recording, "id");
    char *pending = storage_pending_path(storage, id), *kept = storage_path(storage, id);
    bool removed = (rename(kept, pending) == 0 || errno == ENOENT ||
                    fail_errno(error, "%s cannot be deleted", kept)) &&
                   index_remove(storage->index, id, error);
    if (removed)
        storage->bytes -= (uint64_t)integer_at(recording, "size");
    free(pending);
    free(kept);
    return resolve_pending(storage, id, error) && removed;
}

static bool resolve_all_pending(const struct storage *storage, struct error *error)
{
    char *path = format_text("%s/pending", storage->directory);
    DIR *folder = opendir(path);
    bool fine = folder || fail_errno(error, "%s cannot be read", path);
    while (folder && fine) {
        struct dirent *entry = readdir(folder);
        if (!entry)
            break;
        char *name = entry->d_name;
        if (strspn(name, "0123456789abcdef") != ID_LENGTH ||
            strcmp(name + ID_LENGTH, EXTENSION) != 0)
            continue;
        name[ID_LENGTH] = 0;
        fine = resolve_pending(storage, name, error);
    }
    if (folder)
        closedir(folder);
    free(path);
    return fine;
}

static bool make_folder(const char *directory, const char *below, struct error *error)
{
    char *path = format_text("%s%s", directory, below);
    bool made = mkdir(path, S_IRWXU) == 0 || errno == EEXIST ||
                fail_errno(error, "the directory %s cannot be made", path);
    free(path);
    return made;
}

static bool lock(const char *directory, struct error *error)
{
    int folder = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return fail_errno(error, "%s cannot hold a library", directory);
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        if (flock(folder, LOCK_EX | LOCK_NB) == 0)
            return true;
        if (errno != EWOULDBLOCK)
            return fail_errno(error, "%s cannot be locked", directory);
        usleep(LOCK_PAUSE_US);
    }
    return fail(error, "another `reprise serve` is using %s; stop it first", directory);
}

static bool count_bytes(struct storage *storage, struct error *error)
{
    json_t *projects = index_projects(storage->index, error);
    if (!projects)
        return false;
    for (size_t i = 0; i < json_array_size(projects); i++)
        storage->bytes += (uint64_t)integer_at(json_array_get(projects, i), "size");
    json_decref(projects);
    return true;
}

bool storage_open(struct storage *storage, const char *directory, struct error *error)
{
    if (!make_folder(directory, "", error) || !lock(directory, error) ||
        !make_folder(directory, "/recordings", error) || !make_folder(directory, "/pending", error))
        return false;
    // The path is made absolute, so that neither SQLite nor a child can take it for an option.
    storage->directory = realpath(directory, NULL);
    if (!storage->directory)
        return fail_errno(error, "%s cannot hold a library", directory);
    char *path = format_text("%s/index.sqlite", storage->directory);
    storage->index = index_open(path, error);
    free(path);
    return storage->index && resolve_all_pending(storage, error) && count_bytes(storage, error);
}
