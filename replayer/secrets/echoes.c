#include "replayer/secrets/echoes.h"

#include <stdlib.h>
#include <xxhash.h>

// Shorter writes are alike by chance. One read may take several writes, which are then recent.
enum { SHORTEST_ECHO = 16, LARGEST_ECHO = 1 << 20, RECENT_WRITES = 8 };

typedef ARRAY(struct tape_write) write_list;

struct matcher {
    write_list by_time, by_content;
    echo_list *echoes;
};

static void note_write(void *context, struct tape_write write)
{
    struct matcher *matcher = context;
    if (write.size < SHORTEST_ECHO || write.size > LARGEST_ECHO)
        return;
    ARRAY_PUSH(&matcher->by_time, write);
    ARRAY_PUSH(&matcher->by_content, write);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_times(const void *left, const void *right)
{
    const struct tape_write *a = left, *b = right;
    return compare_numbers(a->sequence, b->sequence);
}

static int compare_contents(const void *left, const void *right)
{
    const struct tape_write *a = left, *b = right;
    return compare_numbers(a->size, b->size)
               ?: compare_numbers(a->hash, b->hash) ?: compare_times(a, b);
}

static size_t count_before(const write_list *writes, struct tape_write key,
                           int (*compare)(const void *, const void *))
{
    size_t low = 0;
    for (size_t high = writes->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare(&writes->items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool any_has_size(const struct matcher *matcher, size_t size)
{
    const write_list *writes = &matcher->by_content;
    size_t at = count_before(writes, (struct tape_write){.size = size}, compare_contents);
    return at < writes->count && writes->items[at].size == size;
}

// A write that came later may be the read's own echo, so only earlier ones count.
static const struct tape_write *latest_write_of(const struct matcher *matcher, uint64_t read,
                                                const uint8_t *data, size_t size)
{
    if (!any_has_size(matcher, size))
        return NULL;
    struct tape_write key = {.sequence = read, .hash = XXH3_64bits(data, size), .size = size};
    size_t at = count_before(&matcher->by_content, key, compare_contents);
    const struct tape_write *found = at ? &matcher->by_content.items[at - 1] : NULL;
    return found && found->size == size && found->hash == key.hash ? found : NULL;
}

static const struct tape_write *recent_write_at(const struct matcher *matcher, uint64_t read,
                                                const uint8_t *data, size_t size)
{
    size_t end =
        count_before(&matcher->by_time, (struct tape_write){.sequence = read}, compare_times);
    for (size_t back = 1; back <= RECENT_WRITES && back <= end; back++) {
        const struct tape_write *write = &matcher->by_time.items[end - back];
        if (write->size < size && XXH3_64bits(data, write->size) == write->hash)
            return write;
    }
    return NULL;
}

static void match_piece(void *context, struct inputs *inputs, struct input *input,
                        struct input_piece piece)
{
    struct matcher *matcher = context;
    if (!piece.is_first || (!input->is_stream && !any_has_size(matcher, piece.size)))
        return;
    input_piece_load(inputs, &piece);
    for (size_t offset = 0; offset < piece.size;) {
        const uint8_t *rest = piece.data + offset;
        size_t size = piece.size - offset;
        const struct tape_write *write = latest_write_of(matcher, piece.sequence, rest, size);
        if (!write && input->is_stream)
            write = recent_write_at(matcher, piece.sequence, rest, size);
        if (!write)
            return;
        ARRAY_PUSH(matcher->echoes, (struct echo){.read = piece.sequence,
                                                  .write = write->sequence,
                                                  .reader = input->process,
                                                  .writer = write->process,
                                                  .offset = offset,
                                                  .size = write->size});
        offset += write->size;
    }
}

static int compare_echoes(const void *left, const void *right)
{
    const struct echo *a = left, *b = right;
    return compare_numbers(a->read, b->read) ?: compare_numbers(a->offset, b->offset);
}

bool echoes_find(struct reader *reader, echo_list *echoes, struct error *error)
{
    struct matcher matcher = {.echoes = echoes};
    *echoes = (echo_list){0};
    bool fine = inputs_read(
        reader, (struct input_observer){.context = &matcher, .write = note_write}, error);
    size_t count = matcher.by_time.count;
    if (fine && count) {
        qsort(matcher.by_time.items, count, sizeof(struct tape_write), compare_times);
        qsort(matcher.by_content.items, count, sizeof(struct tape_write), compare_contents);
        fine = inputs_read(
            reader, (struct input_observer){.context = &matcher, .piece = match_piece}, error);
    }
    if (echoes->count)
        qsort(echoes->items, echoes->count, sizeof *echoes->items, compare_echoes);
    free(matcher.by_time.items);
    free(matcher.by_content.items);
    return fine;
}

size_t echoes_of_read(const echo_list *echoes, uint64_t read, const struct echo **first)
{
    struct echo key = {.read = read};
    *first = echoes->count ? bsearch(&key, echoes->items, echoes->count, sizeof key, compare_echoes)
                           : NULL;
    size_t count = 0;
    while (*first && *first + count < echoes->items + echoes->count && (*first)[count].read == read)
        count++;
    return count;
}
