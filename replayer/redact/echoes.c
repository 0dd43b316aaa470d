#include "replayer/redact/echoes.h"

#include "base/hash_map.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

// Shorter writes are alike by chance, so they count only where they are expected.
enum { SHORTEST_ALONE = 16, LARGEST_ECHO = 1 << 20 };

// A read that joins several writes may start with one of the last RECENT_WRITES, or with one of the
// last RECENT_FIRSTS that were the first to their file or socket.
enum { RECENT_WRITES = 8, RECENT_FIRSTS = 32 };

struct write {
    struct tape_write seen;
    const struct write *next; // the next write to the same file or socket, or NULL
};

typedef ARRAY(const struct write *) write_index;

struct matcher {
    ARRAY(struct write) writes; // in the order of the run
    write_index by_time, by_content, firsts;
    struct hash_map last_by_place; // the index in `writes` of the last write to each file or socket
    echo_list *echoes;
    bool takes_unfinished; // a process may read its own write before that has ended
};

// What an input is expected to bring next.
struct expectation {
    const struct write *write; // or NULL
    size_t skipped;            // bytes that come first: the rest of a write that a read has cut
};

static void note_write(void *context, struct tape_write write)
{
    ARRAY_PUSH(&((struct matcher *)context)->writes, (struct write){.seen = write});
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_writes(const void *left, const void *right)
{
    const struct write *a = left, *b = right;
    return compare_numbers(a->seen.began, b->seen.began);
}

static int compare_times(const void *left, const void *right)
{
    return compare_writes(*(const struct write *const *)left, *(const struct write *const *)right);
}

static int compare_contents(const void *left, const void *right)
{
    const struct write *a = *(const struct write *const *)left,
                       *b = *(const struct write *const *)right;
    return compare_numbers(a->seen.size, b->seen.size)
               ?: compare_numbers(a->seen.hash, b->seen.hash) ?: compare_writes(a, b);
}

static void index_writes(struct matcher *matcher)
{
    qsort(matcher->writes.items, matcher->writes.count, sizeof(struct write), compare_writes);
    ARRAY_EACH (write, &matcher->writes) {
        uint64_t place = write->seen.place;
        const size_t *last = hash_map_find(&matcher->last_by_place, &place, sizeof place);
        if (last)
            matcher->writes.items[*last].next = write;
        else
            ARRAY_PUSH(&matcher->firsts, write);
        hash_map_set(&matcher->last_by_place, &place, sizeof place,
                     (size_t)(write - matcher->writes.items));
        if (write->seen.size >= SHORTEST_ALONE && write->seen.size <= LARGEST_ECHO) {
            ARRAY_PUSH(&matcher->by_time, write);
            ARRAY_PUSH(&matcher->by_content, write);
        }
    }
    if (matcher->by_content.count)
        qsort(matcher->by_content.items, matcher->by_content.count, sizeof(struct write *),
              compare_contents);
}

static size_t count_before(const write_index *index, struct tape_write seen,
                           int (*compare)(const void *, const void *))
{
    const struct write *key = &(struct write){.seen = seen};
    size_t low = 0;
    for (size_t high = index->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare(&index->items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// The part of one read that has not been matched yet.
struct rest {
    int process; // whose writes must have ended before the read, or 0
    uint64_t read;
    const uint8_t *data;
    size_t size;
    bool is_start; // it is at the start of its input
};

// Tells whether a write can be the source of a read. A write by another process counts from when it
// began, since its event comes after the read's if it woke the reader. A write by the same process
// must have ended, or a trial could not supply its bytes.
static bool is_before(const struct write *write, struct rest rest)
{
    return (write->seen.process == rest.process ? write->seen.sequence : write->seen.began) <
           rest.read;
}

static bool begins_with(struct rest rest, const struct write *write)
{
    return write && is_before(write, rest) && write->seen.size <= rest.size &&
           write->seen.size <= LARGEST_ECHO &&
           XXH3_64bits(rest.data, write->seen.size) == write->seen.hash;
}

static const struct write *latest_write_of(const struct matcher *matcher, struct rest rest)
{
    struct tape_write key = {
        .began = rest.read, .hash = XXH3_64bits(rest.data, rest.size), .size = rest.size};
    size_t at = count_before(&matcher->by_content, key, compare_contents);
    const struct write *found = at ? matcher->by_content.items[at - 1] : NULL;
    return found && found->seen.size == key.size && found->seen.hash == key.hash &&
                   is_before(found, rest)
               ? found
               : NULL;
}

// A short write may match by chance. So it counts only at the start of an input, and only if it is
// all of the read or the next write follows it.
static bool is_significant(const struct write *write, struct rest rest)
{
    struct rest after = rest;
    after.data += write->seen.size;
    after.size -= write->seen.size;
    return write->seen.size >= SHORTEST_ALONE ||
           (rest.is_start && (!after.size || begins_with(after, write->next)));
}

static const struct write *recent_start_of(const write_index *index, size_t most, struct rest rest)
{
    size_t end = count_before(index, (struct tape_write){.began = rest.read}, compare_times);
    for (size_t back = 1; back <= most && back <= end; back++) {
        const struct write *write = index->items[end - back];
        if (begins_with(rest, write) && is_significant(write, rest))
            return write;
    }
    return NULL;
}

static const struct write *find_write(const struct matcher *matcher, const struct write *expected,
                                      struct rest rest)
{
    if (begins_with(rest, expected))
        return expected;
    return latest_write_of(matcher, rest)
               ?: recent_start_of(&matcher->by_time, RECENT_WRITES, rest)
               ?: recent_start_of(&matcher->firsts, RECENT_FIRSTS, rest);
}

// Most files were never written by the run, and need not be loaded. A file may have been renamed
// since it was written, so a write of the same size counts too.
static bool may_be_echo(const struct matcher *matcher, const struct input *input, size_t size)
{
    uint64_t place = input_place(input);
    size_t at =
        count_before(&matcher->by_content, (struct tape_write){.size = size}, compare_contents);
    return input->is_stream || hash_map_find(&matcher->last_by_place, &place, sizeof place) ||
           (at < matcher->by_content.count && matcher->by_content.items[at]->seen.size == size);
}

static void match_piece(void *context, struct inputs *inputs, struct input *input,
                        struct input_piece piece)
{
    struct matcher *matcher = context;
    if (!piece.is_first || !may_be_echo(matcher, input, piece.size))
        return;
    bool is_start = !input->state;
    if (is_start)
        input->state = allocate(sizeof(struct expectation));
    struct expectation *expected = input->state;
    input_piece_load(inputs, &piece);
    size_t offset = expected->skipped;
    while (offset < piece.size) {
        struct rest rest = {.process = matcher->takes_unfinished ? 0 : input->process,
                            .read = piece.sequence,
                            .data = piece.data + offset,
                            .size = piece.size - offset,
                            .is_start = is_start && !offset};
        const struct write *write = find_write(matcher, expected->write, rest);
        if (write)
            ARRAY_PUSH(matcher->echoes, (struct echo){.read = piece.sequence,
                                                      .write = write->seen.sequence,
                                                      .reader = input->process,
                                                      .writer = write->seen.process,
                                                      .offset = offset,
                                                      .size = write->seen.size});
        else if (expected->write && expected->write->seen.size > rest.size)
            write = expected->write;
        expected->write = write ? write->next : NULL;
        offset = write ? offset + write->seen.size : piece.size;
    }
    expected->skipped = offset - piece.size;
}

static void end_input(void *context, struct inputs *inputs, struct input *input)
{
    (void)context, (void)inputs;
    free(input->state);
}

static int compare_echoes(const void *left, const void *right)
{
    const struct echo *a = left, *b = right;
    return compare_numbers(a->read, b->read) ?: compare_numbers(a->offset, b->offset);
}

static bool find(struct reader *reader, bool takes_unfinished, echo_list *echoes,
                 struct error *error)
{
    struct matcher matcher = {.echoes = echoes, .takes_unfinished = takes_unfinished};
    *echoes = (echo_list){0};
    bool fine = inputs_read(
        reader, (struct input_observer){.context = &matcher, .write = note_write}, error);
    if (fine && matcher.writes.count) {
        index_writes(&matcher);
        fine = inputs_read(
            reader,
            (struct input_observer){.context = &matcher, .piece = match_piece, .end = end_input},
            error);
    }
    if (echoes->count)
        qsort(echoes->items, echoes->count, sizeof *echoes->items, compare_echoes);
    free(matcher.writes.items);
    free(matcher.by_time.items);
    free(matcher.by_content.items);
    free(matcher.firsts.items);
    hash_map_free(&matcher.last_by_place);
    return fine;
}

bool echoes_find(struct reader *reader, echo_list *echoes, struct error *error)
{
    return find(reader, false, echoes, error);
}

bool echoes_find_all(struct reader *reader, echo_list *echoes, struct error *error)
{
    return find(reader, true, echoes, error);
}

static int compare_reads(const void *left, const void *right)
{
    return compare_numbers(((const struct echo *)left)->read, ((const struct echo *)right)->read);
}

size_t echoes_of_read(const echo_list *echoes, uint64_t read, struct echo **first)
{
    struct echo key = {.read = read};
    struct echo *at = echoes->count
                          ? bsearch(&key, echoes->items, echoes->count, sizeof key, compare_reads)
                          : NULL;
    while (at && at > echoes->items && at[-1].read == read)
        at--;
    size_t count = 0;
    while (at && at + count < echoes->items + echoes->count && at[count].read == read)
        count++;
    *first = at;
    return count;
}

void echoes_free(echo_list *echoes)
{
    ARRAY_EACH (echo, echoes)
        free(echo->relayed);
    free(echoes->items);
}
