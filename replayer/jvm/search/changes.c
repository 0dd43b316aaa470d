// Finds the nearest change of a slot, whatever wrote it.
//
// The search takes ever longer ranges of events. For each, it first finds the slot's object in a
// copy of the process (agent/watchpoints/numbering.c). Copies of that one then watch the slot in
// the three ways of `enum watch_mode`, each slower and more exact than the last.
#include "replayer/jvm/search/watchpoints.h"

#include <stdlib.h>
#include <sys/param.h>

// A search forwards looks at its result this often.
enum { WINDOW_MS = 20, GROWTH = 8 };

// Each write to a watched page takes some microseconds, and the page may be hot.
enum { PATIENCE = 20000, LITTLE_PATIENCE = 1000 };

struct range {
    uint64_t from;
    struct jvm_point until;
};

struct searcher {
    struct history *history;
    struct jvm_change_search search;
    struct error *error;

    struct replica *base; // at the start of the range, where it follows the object; or NULL
    uint64_t number;      // of the object there, or 0 if it is made after the range

    struct jvm_changes changes; // as the last copy has reported them
    key_list writers;
};

static void take_report(void *context, struct message response, const void *data)
{
    struct searcher *searcher = context;
    if (response.type == JVM_RESPONSE_CHANGES)
        memcpy(&searcher->changes, data, sizeof searcher->changes);
    jvm_add_keys(&searcher->writers, response, data);
}

static bool ask(struct searcher *searcher, struct replica *copy, struct message request,
                const void *data)
{
    return jvm_request(copy, request, data,
                       (struct observer){.handle = take_report, .context = searcher},
                       searcher->error);
}

static bool has_come_to(const struct replica *copy, uint64_t event)
{
    return is_at_end(copy) || replica_status(copy).event >= event;
}

static bool run_to(struct searcher *searcher, struct replica *copy, struct jvm_point point)
{
    struct message run = {.type = JVM_REQUEST_RUN, .run.until = point.event};
    return (has_come_to(copy, point.event) || ask(searcher, copy, run, NULL)) &&
           jvm_reach(copy, point, searcher->error);
}

// Finding the object

static bool is_new(const struct searcher *searcher)
{
    return searcher->number >= FIRST_NEW_NUMBER;
}

static bool number_at_anchor(struct searcher *searcher, struct replica *copy, uint64_t *number)
{
    const struct jvm_watch_target *target = searcher->search.target;
    return run_to(searcher, copy, target->anchor) &&
           jvm_watch_target_number(target, copy, number, searcher->error);
}

static bool learn_number(struct searcher *searcher)
{
    struct replica *copy = replica_fork(searcher->base, searcher->error);
    bool fine = copy && number_at_anchor(searcher, copy, &searcher->number);
    replica_free(copy);
    return fine;
}

// To hear of each allocation is slow. So in a long range that is tried only if the object turns out
// not to exist yet.
static bool find_object(struct searcher *searcher, struct range range)
{
    const struct jvm_watch_target *target = searcher->search.target;
    struct jvm_point start = {.event = MIN(range.from, target->anchor.event)};
    uint64_t until = MIN(range.until.event, target->anchor.event) + 1;
    bool is_long = history_checkpoint_before(searcher->history, until) > start.event;
    bool must_exist =
        until > target->anchor.event || (searcher->number && searcher->search.backwards);
    struct message existing = {.type = JVM_REQUEST_NUMBER, .size = sizeof target->slot};
    struct message new = {.type = JVM_REQUEST_NUMBER_NEW, .run.until = until};
    replica_free(searcher->base);
    searcher->base = history_visit(searcher->history, start, searcher->error);
    searcher->number = 0;
    if (!searcher->base || !ask(searcher, searcher->base, existing, &target->slot) ||
        (is_long && !learn_number(searcher)))
        return false;
    if (!searcher->number && !(ask(searcher, searcher->base, new, NULL) && learn_number(searcher)))
        return false;
    if (!searcher->number)
        return !must_exist ||
               fail_as(searcher->error, ERROR_INVALID,
                       "that cannot be followed, since the program did not make its object");
    struct message follow = {.type = JVM_REQUEST_FOLLOW, .index = searcher->number};
    return ask(searcher, searcher->base, follow, NULL) &&
           run_to(searcher, searcher->base, (struct jvm_point){.event = range.from});
}

// A copy that follows a new object has counted allocations, and must agree with the one that gave
// the number. That can be checked if it has not passed the anchor.
static bool check_object(struct searcher *searcher, struct replica *copy, struct jvm_point here)
{
    const struct jvm_watch_target *target = searcher->search.target;
    uint64_t number = searcher->number;
    bool fine = true;
    if (is_new(searcher) && here.key && is_same_point(here, target->anchor))
        fine = jvm_watch_target_number(target, copy, &number, searcher->error);
    else if (is_new(searcher) && !here.key && replica_status(copy).event <= target->anchor.event)
        fine = number_at_anchor(searcher, copy, &number);
    return fine && (number == searcher->number ||
                    fail(searcher->error, "its object could not be told from others like it"));
}

// Watching the slot

static bool start_watching(struct searcher *searcher, struct replica *copy, struct jvm_watch watch)
{
    struct buffer data = {0};
    watch.wants_first = !searcher->search.backwards;
    watch.counts_making = searcher->search.counts_making;
    buffer_append(&data, &watch, sizeof watch);
    if (watch.after.key)
        ARRAY_PUSH(&searcher->writers, watch.after.key);
    ARRAY_EACH (key, &searcher->writers)
        buffer_append(&data, key, sizeof *key);
    searcher->writers.count = 0;
    searcher->changes = (struct jvm_changes){0};
    bool fine =
        ask(searcher, copy,
            (struct message){.type = JVM_REQUEST_WATCH, .size = (uint32_t)data.size}, data.data);
    free(data.data);
    return fine;
}

static bool run_to_first_change(struct searcher *searcher, struct replica *copy, uint64_t event)
{
    struct message run = {.type = JVM_REQUEST_RUN,
                          .run = {.until = event, .milliseconds = WINDOW_MS}};
    while (!searcher->changes.change.event && !has_come_to(copy, event)) {
        if (!ask(searcher, copy, run, NULL) ||
            !ask(searcher, copy, (struct message){.type = JVM_REQUEST_CHANGES}, NULL))
            return false;
        history_note_progress(searcher->history, replica_status(copy).event);
    }
    return true;
}

// A search forwards may run into the run's own divergence, which is then as good as its end.
static bool watch_until(struct searcher *searcher, struct jvm_watch watch, struct jvm_point until)
{
    struct replica *copy = replica_fork(searcher->base, searcher->error);
    bool stops_early = watch.mode == WATCH_EVENTS && !searcher->search.backwards;
    bool fine = copy && start_watching(searcher, copy, watch) &&
                (!stops_early || run_to_first_change(searcher, copy, until.event)) &&
                (searcher->changes.change.event || run_to(searcher, copy, until)) &&
                ask(searcher, copy, (struct message){.type = JVM_REQUEST_END_WATCH}, NULL) &&
                (watch.mode != WATCH_EVENTS || stops_early || check_object(searcher, copy, until));
    replica_free(copy);
    return fine ||
           (stops_early && history_ends_early(searcher->history, searcher->error, &(uint64_t){0}));
}

static void note_doubt(const struct searcher *searcher, struct jvm_change *found)
{
    if (searcher->changes.is_doubtful)
        found->doubt = "the memory next to the value was written so often that a change which was "
                       "soon undone may have been missed";
}

// Going backwards, only what follows the last change must be exact. So if the page is hot, a second
// copy spends its patience there.
static bool find_writers(struct searcher *searcher, struct jvm_point after, struct jvm_point until)
{
    bool backwards = searcher->search.backwards;
    struct jvm_watch watch = {
        .mode = WATCH_WRITERS, .after = after, .patience = backwards ? LITTLE_PATIENCE : PATIENCE};
    if (!watch_until(searcher, watch, until))
        return false;
    if (!backwards || !searcher->changes.is_doubtful)
        return true;
    watch.patience = PATIENCE;
    watch.first_call = searcher->changes.calls;
    searcher->writers.count = 0;
    return watch_until(searcher, watch, until);
}

// Finds the point of the nearest change in one event, if that is between the search's ends.
static bool locate(struct searcher *searcher, uint64_t event, struct jvm_change *found)
{
    struct jvm_change_search search = searcher->search;
    struct jvm_point after = search.backwards ? search.limit : search.from;
    struct jvm_point until = search.backwards ? search.from : search.limit;
    after = after.event == event ? after : (struct jvm_point){0};
    after.ordinal = after.key ? after.ordinal : 0;
    until = until.event == event ? until : (struct jvm_point){.event = event + 1};
    if (!run_to(searcher, searcher->base, (struct jvm_point){.event = event}) ||
        !find_writers(searcher, after, until))
        return false;
    note_doubt(searcher, found);
    if (!searcher->changes.change.event)
        return true;
    bool fine =
        watch_until(searcher, (struct jvm_watch){.mode = WATCH_POINTS, .after = after}, until);
    found->point = searcher->changes.change;
    return fine;
}

// Looks closely at the nearest event of the range in which the slot changes, and gives that in
// `event`, or 0. It may have no change that counts, as when one call of native code undoes its own.
static bool search_range(struct searcher *searcher, struct range range, struct jvm_change *found,
                         uint64_t *event)
{
    *event = 0;
    if (!find_object(searcher, range))
        return false;
    if (!searcher->number)
        return true;
    if (!watch_until(searcher, (struct jvm_watch){.mode = WATCH_EVENTS, .patience = PATIENCE},
                     range.until))
        return false;
    note_doubt(searcher, found);
    *event = searcher->changes.change.event;
    if (*event && (*event < range.from || *event >= range.until.event + (range.until.key != 0)))
        return fail(searcher->error, "the replay has reported a change outside its range");
    return !*event || locate(searcher, *event, found);
}

// Each range starts at a checkpoint, and is some times longer than the one before.
static bool search_backwards(struct searcher *searcher, struct jvm_change *found)
{
    uint64_t earliest = MAX(history_start(searcher->history), searcher->search.limit.event);
    struct range range = {.until = searcher->search.from};
    range.until.ordinal = range.until.key ? range.until.ordinal : 0;
    for (uint64_t span = 0; !found->point.event;) {
        uint64_t end = range.until.event + (range.until.key != 0);
        if (end <= earliest)
            break;
        range.from =
            MAX(earliest, history_checkpoint_before(searcher->history, end - MIN(span, end)));
        span = (end - range.from) * GROWTH;
        history_note_progress(searcher->history, range.until.event);
        uint64_t event;
        if (!search_range(searcher, range, found, &event))
            return false;
        bool is_oldest = !searcher->number ||
                         (is_new(searcher) && range.from <= searcher->search.target->anchor.event);
        if (is_oldest && !event)
            break;
        range.until = (struct jvm_point){.event = event ?: range.from};
        searcher->number = is_oldest ? 0 : searcher->number;
    }
    return true;
}

static bool search_forwards(struct searcher *searcher, struct jvm_change *found)
{
    struct range range = {.from = searcher->search.from.event, .until = searcher->search.limit};
    range.until.event = range.until.event ?: END_OF_TIME;
    while (!found->point.event && range.from < range.until.event + (range.until.key != 0)) {
        uint64_t event;
        if (!search_range(searcher, range, found, &event))
            return false;
        if (!event)
            break;
        range.from = event + 1;
    }
    return true;
}

bool jvm_find_change(struct history *history, struct jvm_change_search search,
                     struct jvm_change *found, struct error *error)
{
    struct searcher searcher = {.history = history, .search = search, .error = error};
    *found = (struct jvm_change){0};
    bool fine = (search.backwards ? search_backwards : search_forwards)(&searcher, found);
    replica_free(searcher.base);
    free(searcher.writers.items);
    return fine;
}

struct replica *jvm_follow_from_start(struct history *history,
                                      const struct jvm_watch_target *target, struct error *error)
{
    struct range all = {.from = history_start(history), .until = target->anchor};
    if (jvm_watch_target_is_variable(target))
        return history_visit(history, (struct jvm_point){.event = all.from}, error);
    struct searcher searcher = {.history = history, .search.target = target, .error = error};
    if (find_object(&searcher, all))
        return searcher.base;
    replica_free(searcher.base);
    return NULL;
}
