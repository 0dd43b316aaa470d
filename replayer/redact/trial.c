#include "replayer/redact/trial.h"

#include "base/hash_map.h"
#include "base/threads.h"
#include "recorder/launcher/marks.h"
#include "replayer/replay.h"
#include "store/copy.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct trial_observer {
    struct trial *trial;
    int process;
    struct hash_map decoders; // the index in `unpacked` of each decoder's stream, by its address
};

static void add_written(struct trial *trial, written_list *list, struct message response,
                        const void *data)
{
    ARRAY_PUSH(list, (struct written){.sequence = response.output.event,
                                      .sink = response.output.sink == SINK_STDERR ? SINK_STDERR
                                                                                  : SINK_STDOUT,
                                      .offset = trial->bytes.size,
                                      .size = response.size});
    buffer_append(&trial->bytes, data, response.size);
}

static void add_unpacked(struct trial_observer *observer, struct message response, const void *data)
{
    __auto_type list = &observer->trial->unpacked;
    uint64_t decoder = response.unpacked.decoder;
    if (response.unpacked.flags & UNPACKED_BEGINS)
        hash_map_remove(&observer->decoders, &decoder, sizeof decoder);
    if (response.size) {
        const size_t *known = hash_map_find(&observer->decoders, &decoder, sizeof decoder);
        size_t index = known ? *known : list->count;
        if (!known) {
            hash_map_set(&observer->decoders, &decoder, sizeof decoder, index);
            ARRAY_PUSH(list, (struct packed){.codec = response.unpacked.flags & UNPACKED_CODEC});
        }
        struct packed *packed = &list->items[index];
        buffer_append(&packed->bytes, data, response.size);
        if (response.unpacked.flags & UNPACKED_ALL_INPUT)
            ARRAY_PUSH(&packed->stops, packed->bytes.size);
    }
    if (response.unpacked.flags & UNPACKED_ENDS)
        hash_map_remove(&observer->decoders, &decoder, sizeof decoder);
}

// Only a mark's texts are wanted, so no source is read to find its location.
static bool read_no_file(void *context, const char *path, struct buffer *content)
{
    (void)context, (void)path, (void)content;
    return false;
}

static void add_mark(struct trial_observer *observer, struct message response, const void *data)
{
    struct locator locator = {.files.read = read_no_file, .directory = "/"};
    struct mark mark;
    if (observer->trial->marks.count < MAX_MARKS &&
        mark_decode(data, response.size, observer->process, &locator, &mark))
        ARRAY_PUSH(&observer->trial->marks, mark);
    locator_free(&locator);
}

static void on_response(void *context, struct message response, const void *data)
{
    struct trial_observer *observer = context;
    struct trial *trial = observer->trial;
    if (response.type == RESPONSE_EVENT) {
        trial->tape_end = response.progress.event + 1;
    } else if (response.type == RESPONSE_REHASHED) {
        struct rehash rehash = {.sequence = response.rehashed.event,
                                .old = (int64_t)response.rehashed.old_hash};
        memcpy(&rehash.new, data, sizeof rehash.new);
        ARRAY_PUSH(&trial->rehashes, rehash);
    } else if (response.type == RESPONSE_OUTPUT) {
        add_written(trial, &trial->output, response, data);
    } else if (response.type == RESPONSE_ECHOED) {
        add_written(trial, &trial->echoed, response, data);
    } else if (response.type == RESPONSE_HTTP_REQUEST) {
        add_written(trial, &trial->requests, response, data);
    } else if (response.type == RESPONSE_UNPACKED) {
        add_unpacked(observer, response, data);
    } else if (response.type == RESPONSE_TLS_KEY) {
        ARRAY_PUSH(&trial->keys, *(const struct tls_key *)data);
    } else if (response.type == RESPONSE_MARK) {
        add_mark(observer, response, data);
    }
}

bool trial_run(struct reader *copy, int process, const echo_list *echoes, uint64_t stop,
               struct trial *trial, struct error *error)
{
    ARRAY(struct own_echo) own = {0};
    ARRAY_EACH (echo, echoes)
        if (echo->reader == process && echo->writer == process)
            ARRAY_PUSH(&own, (struct own_echo){.read = echo->read,
                                               .write = echo->write,
                                               .offset = echo->offset,
                                               .size = echo->size});
    ARRAY_EACH (echo, echoes)
        if (echo->reader != process && echo->writer == process)
            ARRAY_PUSH(&own, (struct own_echo){.read = END_OF_TIME, .write = echo->write});
    *trial = (struct trial){0};
    struct trial_observer observer = {.trial = trial, .process = process};
    enum outcome outcome = replay_amending(
        copy, &reader_run(copy)->processes.items[process - 1],
        (struct amendment){.echoes = own.items, .echo_count = own.count, .stop = stop},
        (struct observer){.handle = on_response, .context = &observer}, error);
    hash_map_free(&observer.decoders);
    free(own.items);
    if (outcome == OUTCOME_ENDED)
        trial->tape_end = WHOLE_TAPE;
    if (outcome == OUTCOME_DIVERGED)
        trial->divergence = copy_text(error->text);
    return outcome == OUTCOME_ENDED || outcome == OUTCOME_DIVERGED;
}

struct trial_queue {
    struct reader *copy;
    const echo_list *echoes;
    struct trial *trials;
    atomic_size_t last_taken;
    atomic_bool failed;
    struct error *error; // the first error
};

static void *work(void *context)
{
    struct trial_queue *queue = context;
    struct error error;
    struct reader *copy = reader_reopen(queue->copy, &error);
    bool fine = copy;
    while (fine && !queue->failed) {
        size_t id = ++queue->last_taken;
        if (id > reader_run(copy)->processes.count)
            break;
        fine = trial_run(copy, (int)id, queue->echoes, 0, &queue->trials[id], &error);
    }
    if (!fine && !atomic_exchange(&queue->failed, true))
        *queue->error = error;
    reader_close(copy);
    return NULL;
}

bool trials_run(struct reader *copy, const echo_list *echoes, struct trial *trials,
                struct error *error)
{
    struct trial_queue queue = {.copy = copy, .echoes = echoes, .trials = trials, .error = error};
    run_on_each_core(work, &queue);
    return !queue.failed;
}

// Both kinds of item begin with their event.
static int compare_sequences(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

#define FIND_BY_SEQUENCE(list, sequence)                                                           \
    ((list).count ? bsearch(&(sequence), (list).items, (list).count, sizeof *(list).items,         \
                            compare_sequences)                                                     \
                  : NULL)

const struct rehash *trial_rehash(const struct trial *trial, uint64_t sequence)
{
    return FIND_BY_SEQUENCE(trial->rehashes, sequence);
}

const struct written *trial_echoed(const struct trial *trial, uint64_t sequence)
{
    return FIND_BY_SEQUENCE(trial->echoed, sequence);
}

void trial_free(struct trial *trial)
{
    free(trial->divergence);
    free(trial->rehashes.items);
    free(trial->output.items);
    free(trial->echoed.items);
    free(trial->requests.items);
    free(trial->bytes.data);
    mark_list_free(&trial->marks);
    ARRAY_EACH (packed, &trial->unpacked)
        packed_free(packed);
    free(trial->unpacked.items);
    free(trial->keys.items);
    *trial = (struct trial){0};
}
