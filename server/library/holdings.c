#include "server/library/holdings.h"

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

char *kept_path(const struct holdings *holdings, const char *id)
{
    return format_text("%s/recordings/%s" EXTENSION, holdings->directory, id);
}

char *pending_path(const struct holdings *holdings, const char *id)
{
    return format_text("%s/pending/%s" EXTENSION, holdings->directory, id);
}

static bool sync_path(const char *path, const char *name, struct error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool synced = (file >= 0 && fsync(file) == 0) || fail_errno(error, "%s cannot be saved", name);
    if (file >= 0)
        close(file);
    return synced;
}

bool sync_file(const char *path, const char *name, struct error *error)
{
    char *folder = format_text("%.*s", (int)(strrchr(path, '/') - path), path);
    bool synced = sync_path(path, name, error) && sync_path(folder, name, error);
    free(folder);
    return synced;
}

json_t *holdings_find(const struct holdings *holdings, const char *id, struct error *error)
{
    struct filter filter = {.id = id, .limit = 1, .failures = INDEXED_FAILURES};
    json_t *rows = index_list(holdings->index, &filter, error);
    if (!rows)
        return NULL;
    json_t *row = json_array_size(rows) ? json_incref(json_array_get(rows, 0)) : json_null();
    json_decref(rows);
    return row;
}

// Takes a file out of pending/: to recordings/ if the index has its row, or else by deleting it.
static bool settle(const struct holdings *holdings, const char *id, struct error *error)
{
    json_t *row = holdings_find(holdings, id, error);
    if (!row)
        return false;
    char *pending = pending_path(holdings, id), *kept = kept_path(holdings, id);
    bool settled = (json_is_null(row) ? unlink(pending) : rename(pending, kept)) == 0 ||
                   errno == ENOENT || fail_errno(error, "%s cannot be moved", pending);
    free(pending);
    free(kept);
    json_decref(row);
    return settled;
}

bool holdings_add(struct holdings *holdings, json_t *recording, struct error *error)
{
    bool added = index_add(holdings->index, recording, error);
    if (added)
        holdings->bytes += (uint64_t)integer_at(recording, "size");
    return settle(holdings, text_at(recording, "id"), error) && added;
}

bool holdings_remove(struct holdings *holdings, const json_t *recording, struct error *error)
{
    const char *id = text_at(recording, "id");
    char *pending = pending_path(holdings, id), *kept = kept_path(holdings, id);
    bool removed = (rename(kept, pending) == 0 || errno == ENOENT ||
                    fail_errno(error, "%s cannot be deleted", kept)) &&
                   index_remove(holdings->index, id, error);
    if (removed)
        holdings->bytes -= (uint64_t)integer_at(recording, "size");
    free(pending);
    free(kept);
    return settle(holdings, id, error) && removed;
}

static bool settle_all(const struct holdings *holdings, struct error *error)
{
    char *path = format_text("%s/pending", holdings->directory);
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
        fine = settle(holdings, name, error);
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

static bool count_bytes(struct holdings *holdings, struct error *error)
{
    json_t *projects = index_projects(holdings->index, error);
    if (!projects)
        return false;
    for (size_t i = 0; i < json_array_size(projects); i++)
        holdings->bytes += (uint64_t)integer_at(json_array_get(projects, i), "size");
    json_decref(projects);
    return true;
}

bool holdings_open(struct holdings *holdings, const char *directory, struct error *error)
{
    if (!make_folder(directory, "", error) || !lock(directory, error) ||
        !make_folder(directory, "/recordings", error) || !make_folder(directory, "/pending", error))
        return false;
    // The path is made absolute, so that neither SQLite nor a child can take it for an option.
    holdings->directory = realpath(directory, NULL);
    if (!holdings->directory)
        return fail_errno(error, "%s cannot hold a library", directory);
    char *path = format_text("%s/index.sqlite", holdings->directory);
    holdings->index = index_open(path, error);
    free(path);
    return holdings->index && settle_all(holdings, error) && count_bytes(holdings, error);
}
