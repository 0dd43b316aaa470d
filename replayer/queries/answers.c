#include "replayer/queries/answers.h"

#include "base/json_read.h"
#include "base/json_text.h"

#include <stdlib.h>
#include <uthash.h>

enum { MOST_LOCALS = 2000 };

json_t *answer_frame(const char *function, const char *url, int line)
{
    return json_pack("{so so  si}", "function", json_text(*function ? function : "(anonymous)"),
                     "url", json_text(url), "line", line);
}

void answer_add_local(json_t *locals, const char *name, const char *preview)
{
    if (!json_object_get(locals, name) && json_object_size(locals) < MOST_LOCALS)
        json_object_set_new(locals, name, json_text(preview));
}

json_t *answer_thread(const char *name, int process, int thread)
{
    return json_pack("{so si si}", "name", json_text(name), "process", process, "thread", thread);
}

json_t *answer_point(struct point point)
{
    char text[POINT_SIZE];
    point_format(point, text);
    return json_string(text);
}

json_t *answer_ending(const char *cause, char *text, struct point point)
{
    return json_pack("{ss so so}", "cause", cause, "text", json_take_text(text), "point",
                     point.process ? answer_point(point) : json_null());
}

struct ranked_row {
    double number;
    const char *tie_breaker;
    json_t *row;
};

static int compare_rows(const void *left, const void *right)
{
    const struct ranked_row *a = left, *b = right;
    if (a->number != b->number)
        return a->number < b->number ? 1 : -1;
    return strcmp(a->tie_breaker, b->tie_breaker);
}

void answer_rank(json_t *rows, const char *number, const char *tie_breaker)
{
    ARRAY(struct ranked_row) ranking = {0};
    json_t *row;
    size_t index;
    json_array_foreach (rows, index, row)
        ARRAY_PUSH(&ranking,
                   (struct ranked_row){.number = json_number_value(json_object_get(row, number)),
                                       .tie_breaker = string_member(row, tie_breaker),
                                       .row = json_incref(row)});
    if (ranking.count)
        qsort(ranking.items, ranking.count, sizeof *ranking.items, compare_rows);
    json_array_clear(rows);
    ARRAY_EACH (ranked, &ranking)
        json_array_append_new(rows, ranked->row);
    free(ranking.items);
}

// The numbers come from a replay process, so they are unsigned, and may wrap around.
struct class_count {
    uint64_t objects, bytes;
    UT_hash_handle hh;
    char name[];
};

void class_counts_add(struct class_counts *counts, const char *name, uint64_t objects,
                      uint64_t bytes)
{
    struct class_count *count;
    HASH_FIND_STR(counts->by_name, name, count);
    if (!count) {
        size_t size = strlen(name) + 1;
        count = allocate(sizeof *count + size);
        memcpy(count->name, name, size);
        HASH_ADD_KEYPTR(hh, counts->by_name, count->name, size - 1, count);
    }
    count->objects += objects;
    count->bytes += bytes;
}

void class_counts_negate(struct class_counts *counts)
{
    for (struct class_count *count = counts->by_name; count; count = count->hh.next) {
        count->objects = -count->objects;
        count->bytes = -count->bytes;
    }
}

json_t *class_counts_finish(struct class_counts *counts)
{
    json_t *rows = json_array();
    struct class_count *count = counts->by_name;
    HASH_CLEAR(hh, counts->by_name);
    while (count) {
        struct class_count *next = count->hh.next;
        if (count->objects || count->bytes)
            json_array_append_new(rows, json_pack("{so sI sI}", "name", json_text(count->name),
                                                  "count", (json_int_t)count->objects, "bytes",
                                                  (json_int_t)count->bytes));
        free(count);
        count = next;
    }
    answer_rank(rows, "bytes", "name");
    return rows;
}
