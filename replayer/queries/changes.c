#include "replayer/queries/changes.h"

#include <stdlib.h>
#include <string.h>

static void drop_earliest(struct change_list *changes, size_t count)
{
    struct change *items = changes->list.items;
    for (size_t i = 0; i < count; i++) {
        free(items[i].url);
        free(items[i].text);
    }
    changes->list.count -= count;
    changes->dropped += count;
    if (count)
        memmove(items, items + count, changes->list.count * sizeof *items);
}

void change_list_trim(struct change_list *changes)
{
    if (changes->list.count > MOST_CHANGES)
        drop_earliest(changes, changes->list.count - MOST_CHANGES);
}

void change_list_add(struct change_list *changes, struct change change)
{
    if (changes->list.count == 2 * (size_t)MOST_CHANGES)
        change_list_trim(changes);
    ARRAY_PUSH(&changes->list, change);
}

void change_list_free(struct change_list *changes)
{
    drop_earliest(changes, changes->list.count);
    free(changes->list.items);
    *changes = (struct change_list){0};
}
