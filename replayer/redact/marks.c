#include "replayer/redact/marks.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

// Marks of one kind that follow the same event are paired in their order.
struct mark_key {
    uint64_t event;
    int32_t process, kind;
};

static json_t *queue_for(json_t *queues, const struct mark *mark)
{
    struct mark_key key = {.event = mark->event, .process = mark->process, .kind = mark->kind};
    if (!json_object_getn(queues, (const char *)&key, sizeof key))
        json_object_setn_new_nocheck(queues, (const char *)&key, sizeof key, json_array());
    return json_object_getn(queues, (const char *)&key, sizeof key);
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

// Only a replay shows that a text has nothing of a secret.
static void withhold_texts(struct mark *mark, const json_t *replayed_texts)
{
    char **texts[] = {&mark->name, &mark->variant, &mark->message};
    const char *instead[] = {"(its name is left out)", "",
                             "its message is left out, since the copy cannot replay it"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (!**texts[i] || json_object_get(replayed_texts, *texts[i]))
            continue;
        free(*texts[i]);
        *texts[i] = copy_text(instead[i]);
    }
}

bool add_replayed_marks(struct reader *scrubbed, struct writer *writer,
                        const struct scrubber *scrubber, const mark_list *replayed,
                        struct error *error)
{
    mark_list marks;
    bool fine = reader_load_marks(scrubbed, &marks, error);
    json_t *queues = json_object(); // of indexes into those replayed, the last first
    json_t *texts = json_object();
    for (size_t i = replayed->count; i--;) {
        struct mark *mark = &replayed->items[i];
        char *own[] = {mark->name, mark->variant, mark->message};
        for (size_t j = 0; j < COUNT_OF(own); j++) {
            scrub(scrubber, own[j], strlen(own[j]));
            json_object_set_new_nocheck(texts, own[j], json_true());
        }
        json_array_append_new(queue_for(queues, mark), json_integer((json_int_t)i));
    }
    ARRAY_EACH (mark, &marks) {
        json_t *queue = queue_for(queues, mark);
        size_t left = json_array_size(queue);
        if (left && replayed->items) {
            take_texts(mark, &replayed->items[json_integer_value(json_array_get(queue, left - 1))]);
            json_array_remove(queue, left - 1);
        } else {
            withhold_texts(mark, texts);
        }
        fine = fine && writer_add_mark(writer, mark, error);
    }
    json_decref(texts);
    json_decref(queues);
    mark_list_free(&marks);
    return fine;
}
