#include "server/mcp/recordings.h"

#include "base/log.h"

#include <stdlib.h>

enum { MOST_OPEN = 4 };

static void close_at(struct open_recordings *recordings, size_t index)
{
    struct open_recording *recording = recordings->list.items[index];
    ARRAY_REMOVE(&recordings->list, &recordings->list.items[index]);
    query_cache_close(recording->cache);
    reader_close(recording->reader);
    free(recording->path);
    free(recording);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// Unlike the time of modification, that of the last change cannot be set back.
static bool has_changed(const struct open_recording *recording)
{
    const struct stat *then = &recording->stamp;
    struct stat now;
    return stat(recording->path, &now) != 0 || !is_same_file(then, &now) ||
           then->st_size != now.st_size || then->st_ctim.tv_sec != now.st_ctim.tv_sec ||
           then->st_ctim.tv_nsec != now.st_ctim.tv_nsec;
}

static struct open_recording *take(struct open_recordings *recordings, const struct stat *stamp)
{
    ARRAY_EACH (slot, &recordings->list) {
        struct open_recording *recording = *slot;
        if (is_same_file(&recording->stamp, stamp)) {
            ARRAY_REMOVE(&recordings->list, slot);
            return recording;
        }
    }
    return NULL;
}

static struct open_recording *open_new(const struct mcp_options *options, const char *path,
                                       const struct stat *stamp, struct error *error)
{
    struct reader *reader = options->open_recording(path, error);
    struct query_cache *cache = reader ? query_cache_open(reader, error) : NULL;
    if (!cache) {
        reader_close(reader);
        return NULL;
    }
    struct open_recording *recording = allocate(sizeof *recording);
    *recording = (struct open_recording){.path = copy_text(path),
                                         .stamp = *stamp,
                                         .was_searched = reader_run(reader)->searched,
                                         .reader = reader,
                                         .cache = cache};
    return recording;
}

struct open_recording *recordings_open(struct open_recordings *recordings, const char *path,
                                       struct error *error)
{
    struct stat stamp = {0};
    bool exists = stat(path, &stamp) == 0;
    struct open_recording *recording = exists ? take(recordings, &stamp) : NULL;
    if (recording) {
        ARRAY_PUSH(&recordings->list, recording);
        if (!has_changed(recording))
            return recording;
        close_at(recordings, recordings->list.count - 1);
    }

    // The file that was at this path before has been replaced or removed.
    for (size_t i = recordings->list.count; i--;)
        if (!strcmp(recordings->list.items[i]->path, path))
            close_at(recordings, i);
    recording = open_new(recordings->options, path, &stamp, error);
    if (!recording)
        return NULL;
    recording->serial = ++recordings->last_serial;
    if (recordings->list.count == MOST_OPEN)
        close_at(recordings, 0);
    ARRAY_PUSH(&recordings->list, recording);
    return recording;
}

void recordings_restamp(struct open_recording *recording)
{
    if (recording->was_searched || !reader_run(recording->reader)->searched)
        return;
    recording->was_searched = true;
    struct stat now;
    if (stat(recording->path, &now) == 0 && is_same_file(&recording->stamp, &now))
        recording->stamp = now;
}

// Makes the first `count` recordings fit in `most` bytes, and gives what they then take.
static uint64_t fit(struct open_recordings *recordings, size_t count, uint64_t most)
{
    uint64_t total = 0;
    for (size_t i = count; i--;) {
        struct query_cache *cache = recordings->list.items[i]->cache;
        uint64_t used = timeline_pool_memory(cache->timelines);
        while (total + used > most && query_cache_shrink(cache))
            used = timeline_pool_memory(cache->timelines);
        total += used;
    }
    LOG("queries", "%zu open recordings take %llu MB", count, (unsigned long long)total >> 20);
    return total;
}

uint64_t recordings_make_room(struct open_recordings *recordings)
{
    uint64_t memory = recordings->options->memory;
    return memory - fit(recordings, recordings->list.count - 1, memory / 2);
}

void recordings_trim(struct open_recordings *recordings)
{
    fit(recordings, recordings->list.count, recordings->options->memory);
}

void recordings_close_all(struct open_recordings *recordings)
{
    while (recordings->list.count)
        close_at(recordings, 0);
    ARRAY_FREE(&recordings->list);
}
