#include "replayer/jvm/history.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_CHECKPOINTS = 24, LEG_MS = 100 };

struct history {
    ARRAY(struct replica *) checkpoints; // in order
};

static uint64_t event_of(const struct replica *replica)
{
    return replica_place(replica).event;
}

bool jvm_order(struct replica *replica, struct message order, const void *data,
               struct observer observer, struct error *error)
{
    enum outcome outcome = replica_order(replica, order, data, observer, error);
    if (outcome == OUTCOME_DIVERGED)
        return fail(error, "the replay diverged: %s", error->text);
    if (outcome == OUTCOME_ENDED || outcome == OUTCOME_STOPPED)
        return fail(error, "the replay ran past its end");
    return outcome == OUTCOME_PARKED || outcome == OUTCOME_DONE;
}

struct history *history_open(struct reader *reader, const struct process *process,
                             struct error *error)
{
    struct image image;
    struct replica *first = image_open(&image, reader, process, 0, TO_REPLAY, error)
                                ? replica_start(&image, -1, error)
                                : NULL;
    image_close(&image);
    enum outcome outcome =
        first ? replica_await(first, (struct observer){0}, error) : OUTCOME_FAILED;
    if (outcome != OUTCOME_PARKED) {
        if (outcome == OUTCOME_ENDED)
            fail(error, "the recording of process %d ends before its JVM has started", process->id);
        replica_free(first);
        return NULL;
    }
    struct history *history = allocate(sizeof *history);
    ARRAY_PUSH(&history->checkpoints, first);
    return history;
}

void history_close(struct history *history)
{
    if (!history)
        return;
    ARRAY_EACH (checkpoint, &history->checkpoints)
        replica_free(*checkpoint);
    free(history->checkpoints.items);
    free(history);
}

uint64_t history_start(const struct history *history)
{
    return event_of(*history->checkpoints.items);
}

uint64_t history_checkpoint_before(const struct history *history, uint64_t event)
{
    uint64_t found = 0;
    ARRAY_EACH (checkpoint, &history->checkpoints)
        found = event_of(*checkpoint) < event ? event_of(*checkpoint) : found;
    return found;
}

// They stay dense near `present`: the one goes whose gap is smallest for its distance.
static void thin_out(struct history *history, uint64_t present)
{
    struct replica **all = history->checkpoints.items;
    size_t worst = 1, count = history->checkpoints.count--;
    double least = -1;
    for (size_t i = 1; i + 1 < count; i++) {
        uint64_t own = event_of(all[i]), distance = own > present ? own - present : present - own;
        double worth =
            (double)(event_of(all[i + 1]) - event_of(all[i - 1])) / ((double)distance + 1e-9);
        if (least < 0 || worth < least)
            least = worth, worst = i;
    }
    replica_free(all[worst]);
    memmove(all + worst, all + worst + 1, (count - worst - 1) * sizeof(struct replica *));
}

static void keep(struct history *history, struct replica *runner)
{
    size_t place = 0;
    ARRAY_EACH (checkpoint, &history->checkpoints) {
        if (event_of(*checkpoint) == event_of(runner))
            return;
        place += event_of(*checkpoint) < event_of(runner);
    }
    struct replica *copy = replica_fork(runner, &(struct error){0});
    if (!copy)
        return;
    ARRAY_PUSH(&history->checkpoints, copy);
    struct replica **all = history->checkpoints.items;
    memmove(all + place + 1, all + place,
            (history->checkpoints.count - 1 - place) * sizeof(struct replica *));
    all[place] = copy;
    if (history->checkpoints.count > MOST_CHECKPOINTS)
        thin_out(history, event_of(copy));
}

struct replica *history_visit(struct history *history, struct jvm_point point, struct error *error)
{
    struct replica *nearest = *history->checkpoints.items;
    ARRAY_EACH (checkpoint, &history->checkpoints)
        nearest = event_of(*checkpoint) <= point.event ? *checkpoint : nearest;
    struct replica *copy = replica_fork(nearest, error);
    bool fine = copy;
    while (fine && event_of(copy) < point.event && !is_at_end(copy))
        if ((fine = jvm_order(copy, (struct message){JVM_ORDER_RUN, 0, point.event, LEG_MS}, NULL,
                              (struct observer){0}, error)))
            keep(history, copy);
    if (fine && point.key)
        fine = (event_of(copy) == point.event && !is_at_end(copy) &&
                jvm_order(copy, (struct message){JVM_ORDER_REACH, 0, point.key, point.ordinal},
                          NULL, (struct observer){0}, error) &&
                event_of(copy) == point.event) ||
               fail(error, "this run has no such point");
    if (fine)
        return copy;
    replica_free(copy);
    return NULL;
}

struct jvm_point history_point(const struct history *history, const char *text)
{
    uint64_t parts[5] = {0};
    if (!strcmp(text, "start") || !strcmp(text, "end"))
        return (struct jvm_point){*text == 's' ? history_start(history) : END_OF_TIME};
    for (size_t i = 0; text && i < COUNT_OF(parts); i++) {
        parts[i] = strtoull(text + (i > 0), NULL, 10);
        text = strchr(text + 1, '.');
    }
    return (struct jvm_point){parts[2], parts[3], parts[4]};
}

void write_jvm_point(char text[JVM_POINT_SIZE], int process, int thread, struct jvm_point point)
{
    snprintf(text, JVM_POINT_SIZE, "%d.%d.%" PRIu64 ".%" PRIu64 ".%" PRIu64, process, thread,
             point.event, point.key, point.ordinal);
}

const char *report_text(struct message report, const void *data, size_t skipped, int number)
{
    const char *end = (const char *)data + report.size;
    const char *text = skipped < report.size ? (const char *)data + skipped : end;
    while (number-- && text < end)
        text += strlen(text) + 1;
    return text < end ? text : "";
}
