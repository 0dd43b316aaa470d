#include "replayer/output/senders.h"

#include <stdlib.h>
#include <string.h>

static uint64_t arrival_of(const struct needle_find *find)
{
    return pipe_read_at(find->pipe, find->offset)->event;
}

static void add_find(struct senders *senders, int process, struct needle_find find)
{
    size_t at = senders->list.count;
    while (at && senders->list.items[at - 1].process != process)
        at--;
    if (!at) {
        ARRAY_PUSH(&senders->list, (struct sender){.process = process, .thread = EVERY_THREAD});
        at = senders->list.count;
    }
    ARRAY_PUSH(&senders->list.items[at - 1].finds, find);
}

// It adds no sender unless one has sent the needle before `event`.
static bool search_pipes(struct tracker *tracker, struct senders *senders,
                         const struct needle *needle, uint64_t event, struct error *error)
{
    const pipe_list *pipes = tracker_pipes(tracker, senders->printer, error);
    if (!pipes)
        return false;
    needle_find_list finds = {0};
    ARRAY_EACH (pipe, pipes)
        needle_search(needle, pipe, &finds);
    bool fine = true, is_in_time = false;
    ARRAY_EACH (find, &finds)
        is_in_time |= arrival_of(find) < event;
    for (size_t i = 0; fine && is_in_time && i < finds.count; i++) {
        int writer = 0;
        fine = tracker_find_writer(tracker, senders->printer, finds.items[i], &writer, error);
        if (fine && writer)
            add_find(senders, writer, finds.items[i]);
    }
    free(finds.items);
    return fine;
}

bool senders_find(struct tracker *tracker, struct senders *senders, const uint8_t *line,
                  size_t size, uint64_t event, struct error *error)
{
    needle_list needles = needles_of(line, size);
    bool fine = true;
    for (size_t i = 0; fine && i < needles.count && !senders->list.count; i++) {
        fine = search_pipes(tracker, senders, &needles.items[i], event, error);
        if (!i || senders->list.count)
            senders->needle = needles.items[i];
    }
    free(needles.items);

    // The tape does not have what Workers send.
    ARRAY_EACH (worker, &tracker_run(tracker)->processes.items[senders->printer - 1].workers)
        ARRAY_PUSH(&senders->list,
                   (struct sender){.process = senders->printer, .thread = worker->thread});
    return fine;
}

void senders_free(struct senders *senders)
{
    ARRAY_EACH (sender, &senders->list)
        free(sender->finds.items);
    ARRAY_EACH (copy, &senders->copies)
        free(copy->text);
    ARRAY_FREE(&senders->list);
    ARRAY_FREE(&senders->copies);
}

static void add_copy(struct senders *senders, struct printed_line copy)
{
    ARRAY_PUSH(&senders->copies, copy);
    senders->until = copy.event > senders->until ? copy.event : senders->until;
}

void senders_add_output(struct senders *senders, const struct output *output)
{
    senders->output = output;
    ARRAY_EACH (line, &output->lines)
        if (needle_is_in(&senders->needle, output_bytes_of(&output->streams, line), line->size))
            add_copy(senders, (struct printed_line){.index = (size_t)(line - output->lines.items),
                                                    .event = line->event,
                                                    .sink = line->sink,
                                                    .text = output_text_of(output, line)});
}

void senders_add_logged(struct senders *senders, const struct log_listing *listing)
{
    ARRAY_EACH (line, &listing->lines)
        if (needle_is_in(&senders->needle, (const uint8_t *)line->text, strlen(line->text)))
            add_copy(senders, (struct printed_line){.index = (size_t)(line - listing->lines.items),
                                                    .event = line->call->point.event + 1,
                                                    .sink = line->call->stream,
                                                    .text = copy_text(line->text)});
}

static bool dye_of(const struct senders *senders, const struct sender *sender, struct needle *dyed)
{
    return needle_dye(&senders->needle, (size_t)(sender - senders->list.items), senders->list.count,
                      dyed);
}

// Gives the copy as it is in the dyed replay, to be freed; or NULL if that has not come so far.
static char *dyed_text_of(const struct senders *senders, const struct printed_line *copy)
{
    const struct log_listing *dyed = senders->dyed;
    if (!senders->output)
        return copy->index < dyed->lines.count ? copy_text(dyed->lines.items[copy->index].text)
                                               : NULL;
    const struct output_line *line = &senders->output->lines.items[copy->index];
    const uint8_t *bytes = output_bytes_of(&dyed->output, line);
    return bytes ? output_plain_text(bytes, line->size) : NULL;
}

// A copy that has changed in some other way stays unsorted.
static void sort_copy(const struct senders *senders, struct printed_line *copy)
{
    char *text = dyed_text_of(senders, copy);
    if (!text)
        return;
    copy->is_sorted = strcmp(text, copy->text) == 0;
    ARRAY_EACH (sender, &senders->list) {
        struct needle dyed;
        if (copy->is_sorted || !dye_of(senders, sender, &dyed))
            break;
        copy->is_sorted = needle_is_in(&dyed, (const uint8_t *)text, strlen(text)) &&
                          !needle_is_in(&dyed, (const uint8_t *)copy->text, strlen(copy->text));
        copy->sender = copy->is_sorted ? sender : NULL;
    }
    free(text);
}

bool senders_sort(struct tracker *tracker, struct senders *senders, struct error *error)
{
    struct dyes dyes = {0};
    ARRAY_EACH (sender, &senders->list) {
        struct needle dyed;
        if (!dye_of(senders, sender, &dyed))
            break;
        ARRAY_EACH (find, &sender->finds)
            dyes_add_find(&dyes, *find, &dyed);
        if (sender->thread != EVERY_THREAD)
            dyes_add_thread(&dyes, sender->thread, &senders->needle, &dyed);
    }
    if (!dyes.bytes.count && !dyes.texts.count)
        return true;
    dyes_sort(&dyes);
    senders->dyed =
        tracker_dyed_listing(tracker, senders->printer, senders->until + 1, &dyes, error);
    dyes_free(&dyes);
    for (size_t i = 0; senders->dyed && i < senders->copies.count; i++)
        sort_copy(senders, &senders->copies.items[i]);
    return senders->dyed;
}

uint64_t sender_last_arrival(const struct sender *sender, uint64_t event)
{
    uint64_t last = 0;
    ARRAY_EACH (find, &sender->finds)
        if (arrival_of(find) < event && arrival_of(find) > last)
            last = arrival_of(find);
    return last;
}
