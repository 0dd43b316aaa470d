#include "replayer/output/origins.h"

#include "replayer/output/headings.h"
#include "replayer/output/senders.h"
#include "replayer/process/start_ops.h"
#include "replayer/run/test_lookup.h"

#include <stdlib.h>
#include <string.h>

// Without a dye, each sender takes a replay. Only so many are tried.
enum { MOST_UNSORTED_SENDERS = 8 };

struct search {
    struct tracker *tracker;
    struct senders senders;
    const struct printed_line *wanted; // one of the senders' copies
    struct origin origin;              // it has no point until one is found
    bool is_users;                     // the origin is a call by the user's code
    struct error *error;

    // The line that the wanted one is a copy of; or NULL.
    const struct logged_line *logged;
};

static void take_call(struct search *search, const struct log_call *call, bool is_guess)
{
    search->origin =
        (struct origin){.kind = ORIGIN_CALL, .point = call->point, .is_guess = is_guess};
    search->is_users = call->is_users;
}

static void choose_copy(struct search *search, size_t index)
{
    ARRAY_EACH (copy, &search->senders.copies)
        if (copy->index == index)
            search->wanted = copy;
}

// A copy that is not sorted may be anyone's.
static struct matching start_matching(const struct search *search, bool allows_prefix)
{
    struct matching matching = {.allows_prefix = allows_prefix};
    const struct printed_line *wanted = search->wanted;
    ARRAY_EACH (copy, &search->senders.copies)
        if (!wanted->is_sorted || !copy->is_sorted || copy->sender == wanted->sender)
            ARRAY_PUSH(&matching.printed, copy);
    return matching;
}

static void add_logged(const struct search *search, struct matching *matching,
                       const struct log_listing *listing, int thread)
{
    ARRAY_EACH (line, &listing->lines)
        if ((thread == EVERY_THREAD || line->call->point.thread == thread) &&
            line->call->point.event < search->senders.until &&
            (matching->keeps_relays || log_call_is_original(line->call)))
            ARRAY_PUSH(&matching->logged, line);
}

// Only the lines with the needle have been counted. So a logged text that is shorter than the
// needle may end the line by chance, as "5" ends "Received: 5", and a test's heading is the better
// guess.
static struct match finish_matching(struct search *search, struct matching *matching)
{
    struct match match = matching_find(matching, search->wanted);
    matching_free(matching);
    search->logged = match.line;
    if (!match.line)
        return match;
    const char *text = match.line->text;
    bool has_needle = needle_is_in(&search->senders.needle, (const uint8_t *)text, strlen(text));
    take_call(search, match.line->call, match.is_guess || !has_needle);
    search->is_users &= has_needle;
    return match;
}

static const struct log_listing *listing_of(struct search *search, int process)
{
    return process == search->senders.printer && search->wanted->is_sorted
               ? search->senders.dyed
               : tracker_listing(search->tracker, process, search->senders.until + 1,
                                 search->error);
}

// The printer's own lines

static bool has_logged(const struct log_listing *listing, const struct log_call *call,
                       const char *text, bool allows_prefix)
{
    ARRAY_EACH (line, &listing->lines)
        if (line->call == call && (allows_prefix ? text_ends_with_words(text, line->text)
                                                 : strcmp(line->text, text) == 0))
            return true;
    return false;
}

// A call's own write may also bring out what earlier calls have left in a runner's buffer. So
// the call that wrote a line is only a guess, unless it has logged that text.
static bool find_own_call(struct search *search)
{
    const struct log_listing *listing = listing_of(search, search->senders.printer);
    if (!listing)
        return false;
    const struct log_call *call = log_listing_call_at(listing, search->wanted->event);
    if (call && call->is_users && has_logged(listing, call, search->wanted->text, false)) {
        take_call(search, call, false);
        return true;
    }
    struct matching matching = start_matching(search, false);
    add_logged(search, &matching, listing, search->wanted->is_sorted ? 0 : EVERY_THREAD);
    if (!finish_matching(search, &matching).line && call && log_call_is_original(call))
        take_call(search, call, !has_logged(listing, call, search->wanted->text, true));
    return true;
}

// Lines from senders

static bool follow_sender(struct search *search);

// The call that has been found may only have passed on what came through a pipe of its own.
static bool follow_relay(struct search *search, const struct log_listing *listing,
                         const struct logged_line *line)
{
    struct search next = {.tracker = search->tracker,
                          .senders.printer = line->call->point.process,
                          .error = search->error};
    const char *raw = line->raw ?: line->text;
    bool fine = senders_find(next.tracker, &next.senders, (const uint8_t *)raw, strlen(raw),
                             line->call->point.event + 1, next.error);
    if (fine && next.senders.list.count && next.senders.needle.length) {
        senders_add_logged(&next.senders, listing);
        choose_copy(&next, (size_t)(line - listing->lines.items));
        fine = senders_sort(next.tracker, &next.senders, next.error);
    }
    if (fine && next.wanted && next.wanted->sender)
        fine = follow_sender(&next);
    search->origin.is_guess |= next.origin.is_guess || (next.wanted && !next.wanted->is_sorted);
    if (next.origin.point.process) {
        next.origin.is_guess = search->origin.is_guess;
        search->origin = next.origin;
        search->is_users = next.is_users;
        search->logged = next.logged;
    }
    senders_free(&next.senders);
    return fine;
}

static void take_arrival(struct search *search, const struct sender *sender)
{
    uint64_t event = sender_last_arrival(sender, search->wanted->event) ?: search->wanted->event;
    search->origin = (struct origin){
        .kind = ORIGIN_BEFORE,
        .point = {.process = sender->process,
                  .thread = sender->thread == EVERY_THREAD ? 0 : sender->thread,
                  .event = event},
        .is_guess = true,
    };
}

// Only a descendant is followed further, so this ends.
static bool follow_sender(struct search *search)
{
    const struct sender *sender = search->wanted->sender;
    const struct log_listing *listing = listing_of(search, sender->process);
    if (!listing)
        return false;
    bool may_relay = sender->process > search->senders.printer &&
                     tracker_has_children(search->tracker, sender->process);
    take_arrival(search, sender);
    struct matching matching = start_matching(search, true);
    matching.keeps_relays = may_relay;
    add_logged(search, &matching, listing, may_relay ? 0 : sender->thread);
    struct match match = finish_matching(search, &matching);
    if (match.line)
        return !may_relay || follow_relay(search, listing, match.line);

    // A logger's write may have none of the user's code below it.
    matching = start_matching(search, true);
    matching.keeps_relays = true;
    add_logged(search, &matching, listing, sender->thread);
    search->origin.is_guess |= finish_matching(search, &matching).line != NULL;
    return true;
}

static int compare_logged(const void *left, const void *right)
{
    const struct logged_line *a = *(const struct logged_line *const *)left,
                             *b = *(const struct logged_line *const *)right;
    uint64_t first = a->call->point.event, second = b->call->point.event;
    return first != second ? (first > second) - (first < second) : (a > b) - (a < b);
}

// This does without a dye. The answer is sure only if one thread has the text.
static bool find_among_all(struct search *search)
{
    struct matching matching = start_matching(search, true);
    const struct log_listing *listing = listing_of(search, search->senders.printer);
    size_t tried = 0;
    if (listing)
        add_logged(search, &matching, listing, EVERY_THREAD);
    ARRAY_EACH (sender, &search->senders.list) {
        if (!listing || !sender_last_arrival(sender, search->wanted->event) ||
            ++tried > MOST_UNSORTED_SENDERS)
            continue;
        listing = listing_of(search, sender->process);
        if (listing)
            add_logged(search, &matching, listing, EVERY_THREAD);
    }
    if (matching.logged.count)
        qsort(matching.logged.items, matching.logged.count, sizeof(const struct logged_line *),
              compare_logged);
    finish_matching(search, &matching);
    search->origin.is_guess |= tried > MOST_UNSORTED_SENDERS;
    return listing;
}

// A dye takes a replay for each text, while listings are kept. They are enough if one other process
// has sent the text, or a Worker has, and nothing else has logged it.
static bool try_without_dye(struct search *search)
{
    const struct senders *senders = &search->senders;
    size_t processes = 0;
    ARRAY_EACH (sender, &senders->list)
        processes += sender->thread == EVERY_THREAD;
    if (!senders->list.count || processes > 1)
        return true;
    if (!find_among_all(search))
        return false;
    struct point point = search->origin.point;
    bool is_senders = point.process == senders->printer
                          ? point.thread
                          : !tracker_has_children(search->tracker, point.process);
    if (!search->is_users || search->origin.is_guess || !is_senders) {
        search->origin = (struct origin){0};
        search->is_users = false;
        search->logged = NULL;
    }
    return true;
}

// Lines of output

static bool find_call(struct search *search, const struct output *output,
                      const struct output_line *line)
{
    struct senders *senders = &search->senders;
    if (!senders_find(search->tracker, senders, output_bytes_of(&output->streams, line), line->size,
                      line->event, search->error))
        return false;
    senders_add_output(senders, output);
    choose_copy(search, (size_t)(line - output->lines.items));
    if (!try_without_dye(search))
        return false;
    if (search->is_users)
        return true;
    if (!senders_sort(search->tracker, senders, search->error))
        return false;
    if (search->wanted->sender)
        return follow_sender(search);
    return senders->dyed && !search->wanted->is_sorted ? find_among_all(search)
                                                       : find_own_call(search);
}

static bool search_line(struct search *search, const struct output *output,
                        const struct output_line *line)
{
    bool fine = find_call(search, output, line);
    senders_free(&search->senders);
    return fine;
}

static bool has_needle(const struct output *output, const struct output_line *line)
{
    return line_has_needle(output_bytes_of(&output->streams, line), line->size);
}

// A line such as "}" cannot be searched for, but the nearest that can may be from the same call.
static bool search_beside(struct search *search, const struct output *output,
                          const struct output_line *line, int step)
{
    struct line_pair pair = {.output = output, .printed = line};
    while (pair.printed && !has_needle(output, pair.printed))
        pair.printed = output_line_beside(output, pair.printed, step);
    struct search beside = {.tracker = search->tracker,
                            .senders.printer = search->senders.printer,
                            .error = search->error};
    if (pair.printed && !search_line(&beside, output, pair.printed))
        return false;
    if (!beside.logged)
        return true;
    pair.logged = beside.logged;
    while (pair.printed != line)
        if (!line_pair_step(&pair, -step))
            return true;
    *search = beside;
    return true;
}

static bool search_line_or_beside(struct search *search, const struct output *output,
                                  const struct output_line *line)
{
    for (int step = -1; step <= 1 && !has_needle(output, line) && !search->logged; step += 2)
        if (!search_beside(search, output, line, step))
            return false;
    return search->logged || search_line(search, output, line);
}

static const struct output_line *find_line(struct tracker *tracker, struct line_id id,
                                           const struct output **output, struct error *error)
{
    bool is_in_run = id.process >= 1 && (size_t)id.process <= tracker_run(tracker)->processes.count;
    *output = is_in_run ? tracker_output(tracker, id.process, error) : NULL;
    const struct output_line *line = *output ? output_line_at(*output, id.event, id.offset) : NULL;
    if (!line && (*output || !is_in_run))
        fail_as(error, ERROR_INVALID, "the output has no such line");
    return line;
}

static bool runs_tests(const struct test_log *tests, int process)
{
    ARRAY_EACH (attempt, &tests->attempts)
        if (attempt->start->process == process)
            return true;
    return false;
}

// Says whether a write of this process may have brought out a text that was logged elsewhere.
static bool may_pass_on(const struct tracker *tracker, const struct test_log *tests, int id)
{
    const struct process *process = &tracker_run(tracker)->processes.items[id - 1];
    return tracker_has_children(tracker, id) || process->workers.count ||
           (runtime_of(process)->start->lists_logs && runs_tests(tests, id));
}

// No call of the user's has logged the line, so it is a runner's or a library's.
static bool guess_from_headings(struct search *search, struct line_id id,
                                const struct output *output, const struct output_line *line)
{
    struct tracker *tracker = search->tracker;
    const struct test_log *tests = tracker_tests(tracker, search->error);
    if (!tests)
        return false;
    const struct output_line *logged = headings_find_logged(output, line);
    struct search beside = {
        .tracker = tracker, .senders.printer = id.process, .error = search->error};
    if (logged && logged != line && !search_line_or_beside(&beside, output, logged))
        return false;
    const struct test_attempt *attempt = headings_find_test(output, line, tests);
    bool is_senders_call = search->origin.kind == ORIGIN_CALL && search->origin.point.process &&
                           search->origin.point.process != id.process && !search->origin.is_guess;
    if (beside.is_users) {
        search->origin = beside.origin;
        search->origin.is_guess = true;
    } else if (attempt && !is_senders_call) {
        search->origin = (struct origin){.kind = ORIGIN_TEST,
                                         .point = test_edge(tracker_run(tracker), attempt, false),
                                         .is_guess = true};
    } else if (!search->origin.point.process) {
        search->origin = (struct origin){.point = {.process = id.process, .event = line->event},
                                         .is_guess = may_pass_on(tracker, tests, id.process)};
    } else if (!is_senders_call) {
        search->origin.is_guess |= may_pass_on(tracker, tests, id.process);
    }
    return true;
}

bool origins_find(struct tracker *tracker, struct line_id id, struct origin *origin,
                  struct error *error)
{
    tracker_tidy(tracker);
    const struct output *output;
    const struct output_line *line = find_line(tracker, id, &output, error);
    struct search search = {.tracker = tracker, .senders.printer = id.process, .error = error};
    bool fine = line && search_line_or_beside(&search, output, line) &&
                (search.is_users || guess_from_headings(&search, id, output, line));
    *origin = search.origin;
    return fine;
}

bool origins_find_plain_write(struct tracker *tracker, struct line_id id, struct point *write,
                              struct error *error)
{
    const struct output *output;
    const struct output_line *line = find_line(tracker, id, &output, error);
    const struct test_log *tests = line ? tracker_tests(tracker, error) : NULL;
    struct senders senders = {.printer = id.process};
    bool fine = tests && senders_find(tracker, &senders, output_bytes_of(&output->streams, line),
                                      line->size, line->event, error);
    bool may_be_sent = senders.list.count || (!senders.needle.length && fine &&
                                              tracker_has_children(tracker, id.process));
    *write = fine && !may_be_sent && !runs_tests(tests, id.process)
                 ? (struct point){.process = id.process, .event = line->event}
                 : (struct point){0};
    senders_free(&senders);
    return fine;
}
