#include "replayer/redact/marks.h"

#include "base/hash_map.h"

#include <stdlib.h>
#include <string.h>

// Marks of one kind that follow the same event are paired in their order.
struct mark_key {
    uint64_t event;
    int32_t process, kind;
};

// The marks of a replay, in one queue for each key.
struct mark_queues {
    const mark_list *marks;
    struct hash_map first; // the index of the first mark that is left in each queue
    size_t *next;          // for each mark, the index of the next in its queue
};

static const size_t end_of_queue = SIZE_MAX;

static struct mark_key key_of(const struct mark *mark)
{
    return (struct mark_key){.event = mark->event, .process = mark->process, .kind = mark->kind};
}

static struct mark_queues queues_make(const mark_list *marks)
{
    struct mark_queues queues = {.marks = marks, .next = allocate(marks->count * sizeof(size_t))};
    for (size_t i = marks->count; i--;) {
        struct mark_key key = key_of(&marks->items[i]);
        const size_t *later = hash_map_find(&queues.first, &key, sizeof key);
        queues.next[i] = later ? *later : end_of_queue;
        hash_map_set(&queues.first, &key, sizeof key, i);
    }
    return queues;
}

// Returns the replayed mark that pairs with `mark`, or NULL.
static const struct mark *queues_take(struct mark_queues *queues, const struct mark *mark)
{
    struct mark_key key = key_of(mark);
    size_t *first = hash_map_find(&queues->first, &key, sizeof key);
    if (!first || *first == end_of_queue)
        return NULL;
    const struct mark *taken = &queues->marks->items[*first];
    *first = queues->next[*first];
    return taken;
}

static void take_texts(struct mark *mark, const struct mark *replayed)
{
    char **texts[] = {&mark->name, &mark->variant, &mark->message};
    const char *fresh[] = {replayed->name, replayed->variant, replayed->message};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        free(*texts[i]);
        *texts[i] = copy_text(fresh[i]);
    }
}

// Replaces each text that no replay has produced, since only a replay shows that it holds no
// secret.
static void withhold_texts(struct mark *mark, const struct hash_map *replayed_texts)
{
    char **texts[] = {&mark->name, &mark->variant, &mark->message};
    const char *instead[] = {"(its name is left out)", "",
                             "its message is left out, since the copy cannot replay it"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (!**texts[i] || hash_map_find(replayed_texts, *texts[i], strlen(*texts[i])))
            continue;
        free(*texts[i]);
        *texts[i] = copy_text(instead[i]);
    }
}

bool marks_add_replayed(struct reader *scrubbed, struct writer *writer,
                        const struct scrubber *scrubber, const mark_list *replayed,
                        struct error *error)
{
    mark_list marks;
    bool fine = reader_load_marks(scrubbed, &marks, error);
    struct hash_map texts = {0};
    ARRAY_EACH (mark, replayed) {
        char *own[] = {mark->name, mark->variant, mark->message};
        for (size_t i = 0; i < COUNT_OF(own); i++) {
            scrub(scrubber, own[i], strlen(own[i]));
            hash_map_set(&texts, own[i], strlen(own[i]), true);
        }
    }
    struct mark_queues queues = queues_make(replayed);
    ARRAY_EACH (mark, &marks) {
        const struct mark *paired = queues_take(&queues, mark);
        if (paired)
            take_texts(mark, paired);
        else
            withhold_texts(mark, &texts);
        fine = fine && writer_add_mark(writer, mark, error);
    }
    hash_map_free(&texts);
    hash_map_free(&queues.first);
    free(queues.next);
    mark_list_free(&marks);
    return fine;
}
