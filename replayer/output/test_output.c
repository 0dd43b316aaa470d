#include "replayer/output/test_output.h"

#include "replayer/output/senders.h"
#include "replayer/run/test_lookup.h"

#include <stdlib.h>
#include <string.h>

// Each text takes a search of the output, and one that others have logged too takes a replay.
enum { MOST_TEXTS = 2000, MOST_DYED_TEXTS = 8 };

struct search {
    struct tracker *tracker;
    const struct test_attempt *attempt;
    const struct test *test;
    struct test_lookup *lookup;
    const struct log_listing *listing; // of the attempt's process
    size_t dyed_texts;
    struct test_output *found;
    struct error *error;
};

// Of tests that run side by side, each gets all that was logged meanwhile.
static bool is_in_attempt(const struct search *search, struct point point)
{
    const struct mark *start = search->attempt->start, *end = search->attempt->end;
    bool has_ended = end && point.event > end->event;
    if (point.event <= start->event || has_ended)
        return false;
    const struct test *test =
        test_lookup_find(search->lookup, (struct test_lookup_key){.process = point.process,
                                                                  .thread = point.thread,
                                                                  .event = point.event});
    bool is_unsure = !test && point.process == start->process && point.thread == start->thread;
    search->found->is_guess |= is_unsure;
    return is_unsure || test == search->test;
}

static bool has_needle(const struct logged_line *line)
{
    return line_has_needle((const uint8_t *)line->text, strlen(line->text));
}

static void add_line(const struct search *search, int process, const struct output_line *line)
{
    ARRAY_PUSH(&search->found->lines,
               (struct line_id){.process = process, .event = line->event, .offset = line->offset});
}

// These lines went straight to the command's output, from the test or a process that it started.
static bool add_direct_lines(const struct search *search, int process)
{
    const struct output *output = tracker_output(search->tracker, process, search->error);
    if (!output)
        return false;
    bool is_listed = process == search->attempt->start->process && search->listing->calls.count;
    ARRAY_EACH (line, &output->lines) {
        const struct log_call *call = log_listing_call_at(search->listing, line->event);
        if (is_listed
                ? call && call->is_users && is_in_attempt(search, call->point)
                : is_in_attempt(search, (struct point){.process = process, .event = line->event}))
            add_line(search, process, line);
    }
    return true;
}

static bool is_from_attempt(const struct search *search, const struct senders *senders,
                            const struct printed_line *copy, int thread)
{
    int process = search->attempt->start->process;
    if (!copy->is_sorted)
        return true;
    if (!copy->sender)
        return senders->printer == process && !thread;
    return copy->sender->process == process &&
           (copy->sender->thread == EVERY_THREAD || copy->sender->thread == thread);
}

static struct matching match_text(const struct search *search, const struct senders *senders,
                                  const struct logged_line *wanted, bool *is_sure)
{
    int thread = wanted->call->point.thread;
    struct matching all = {.allows_prefix = senders->printer != wanted->call->point.process};
    ARRAY_EACH (copy, &senders->copies)
        if (is_from_attempt(search, senders, copy, thread))
            ARRAY_PUSH(&all.printed, copy);
    ARRAY_EACH (line, &search->listing->lines)
        if (line->call->point.thread == thread && log_call_is_original(line->call))
            ARRAY_PUSH(&all.logged, line);
    struct matching same = matching_of_text(&all, wanted->text, is_sure);
    matching_free(&all);
    return same;
}

// A line such as "}" cannot be searched for, but it stands beside the call's other lines.
static void add_with_neighbours(const struct search *search, int process, struct line_pair found)
{
    add_line(search, process, found.printed);
    for (int step = -1; step <= 1; step += 2)
        for (struct line_pair pair = found;
             line_pair_step(&pair, step) && !has_needle(pair.logged);)
            add_line(search, process, pair.printed);
}

static bool pair_copies(struct search *search, struct senders *senders,
                        const struct logged_line *wanted)
{
    bool is_sure;
    struct matching same = match_text(search, senders, wanted, &is_sure);
    if (!is_sure && same.printed.count && senders->list.count &&
        search->dyed_texts++ < MOST_DYED_TEXTS) {
        matching_free(&same);
        if (!senders_sort(search->tracker, senders, search->error))
            return false;
        same = match_text(search, senders, wanted, &is_sure);
    }
    search->found->is_guess |= same.printed.count && !is_sure;
    for (size_t i = 0; i < same.printed.count && i < same.logged.count; i++) {
        struct line_pair pair = {.output = senders->output,
                                 .printed =
                                     &senders->output->lines.items[same.printed.items[i]->index],
                                 .logged = same.logged.items[i]};
        if (is_in_attempt(search, pair.logged->call->point))
            add_with_neighbours(search, senders->printer, pair);
    }
    matching_free(&same);
    return true;
}

// Any process above the test's may have printed the text.
static bool add_copies(struct search *search, const struct logged_line *wanted)
{
    const struct run *run = tracker_run(search->tracker);
    const char *raw = wanted->raw ?: wanted->text;
    bool fine = true;
    for (int process = wanted->call->point.process; fine && process;
         process = run->processes.items[process - 1].parent) {
        struct senders senders = {.printer = process};
        const struct output *output = tracker_output(search->tracker, process, search->error);
        if (output && !output->lines.count)
            continue;
        fine = output && senders_find(search->tracker, &senders, (const uint8_t *)raw, strlen(raw),
                                      END_OF_TIME, search->error);
        if (fine)
            senders_add_output(&senders, output);
        fine = fine && (!senders.copies.count || pair_copies(search, &senders, wanted));
        senders_free(&senders);
    }
    return fine;
}

static bool add_passed_lines(struct search *search)
{
    struct hash_map texts = {0};
    size_t count = 0;
    bool fine = true;
    ARRAY_EACH (line, &search->listing->lines) {
        size_t length = strlen(line->text);
        if (!fine || !length || line->call->is_printed || !log_call_is_original(line->call) ||
            hash_map_find(&texts, line->text, length) || !is_in_attempt(search, line->call->point))
            continue;
        if (!(line->is_first && line->is_last) && !has_needle(line))
            continue;
        hash_map_set(&texts, line->text, length, 0);
        fine = ++count > MOST_TEXTS || add_copies(search, line);
    }
    search->found->is_guess |= count > MOST_TEXTS;
    hash_map_free(&texts);
    return fine;
}

static int compare_lines(const void *left, const void *right)
{
    const struct line_id *a = left, *b = right;
    if (a->event != b->event)
        return a->event > b->event ? 1 : -1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void put_in_order(struct test_output *found)
{
    struct line_id *lines = found->lines.items;
    size_t kept = 0;
    if (lines)
        qsort(lines, found->lines.count, sizeof *lines, compare_lines);
    ARRAY_EACH (line, &found->lines)
        if (!kept || compare_lines(line, &lines[kept - 1]))
            lines[kept++] = *line;
    found->lines.count = kept;
}

bool test_output_find(struct tracker *tracker, struct point start, struct test_output *found,
                      struct error *error)
{
    tracker_tidy(tracker);
    const struct test_log *tests = tracker_tests(tracker, error);
    if (!tests)
        return false;
    struct search search = {.tracker = tracker, .found = found, .error = error};
    ARRAY_EACH (attempt, &tests->attempts)
        if (point_equals(test_edge(tracker_run(tracker), attempt, false), start))
            search.attempt = attempt;
    if (!search.attempt)
        return fail_as(error, ERROR_INVALID, "no attempt at a test starts at that point");
    search.test = &tests->tests.items[search.attempt->test];
    search.listing = tracker_listing(tracker, start.process, END_OF_TIME, error);
    if (!search.listing)
        return false;

    search.lookup = test_lookup_open(tracker_reader(tracker), tests);
    bool fine = add_passed_lines(&search);
    ARRAY_EACH (process, &tracker_run(tracker)->processes)
        if (fine && tracker_is_under(tracker, process->id, start.process))
            fine = add_direct_lines(&search, process->id);
    test_lookup_close(search.lookup);
    put_in_order(found);
    return fine;
}
