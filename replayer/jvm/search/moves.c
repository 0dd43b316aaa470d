#include "replayer/jvm/search/moves.h"

#include <stdlib.h>

// A scan forwards looks at its result this often.
enum { WINDOW_MS = 5, MOST_KEYS = 1 << 16 };

struct sweep {
    const struct jvm_search *search;
    key_list keys;
    bool is_past;           // the place where the move began
    struct sighting last;   // of the stepping thread, in a frame that counts
    struct sighting latest; // of any kind
    struct candidate_stop found;
    key_list entered; // since `found`
};

bool is_jdks(const char *class)
{
    static const char *const packages[] = {"java.", "javax.", "jdk.", "sun.", "com.sun."};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (strncmp(class, packages[i], strlen(packages[i])) == 0)
            return true;
    return false;
}

static int compare_points(const void *left, const void *right)
{
    const struct jvm_point *a = left, *b = right;
    return a->key != b->key       ? (a->key > b->key) - (a->key < b->key)
           : a->event != b->event ? (a->event > b->event) - (a->event < b->event)
                                  : (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

void sort_points(point_list *points)
{
    if (points->count)
        qsort(points->items, points->count, sizeof *points->items, compare_points);
}

bool has_point(const point_list *sorted, struct jvm_point point)
{
    return sorted->count &&
           bsearch(&point, sorted->items, sorted->count, sizeof point, compare_points);
}

void add_keys(key_list *keys, struct message response, const void *data)
{
    for (size_t i = 0; response.type == JVM_RESPONSE_KEYS && i < response.size / sizeof(uint64_t) &&
                       keys->count < MOST_KEYS;
         i++) {
        uint64_t key;
        memcpy(&key, (const char *)data + i * sizeof key, sizeof key);
        ARRAY_PUSH(keys, key);
    }
}

static void hear_footing(void *context, struct message response, const void *data)
{
    struct footing *footing = context;
    if (response.type == JVM_RESPONSE_SIGHTING)
        memcpy(&footing->here, data, sizeof footing->here);
    add_keys(&footing->keys, response, data);
}

bool find_footing(struct replica *copy, int thread, int frame, struct footing *footing,
                  struct error *error)
{
    *footing = (struct footing){0};
    return jvm_ask(copy, (struct message){JVM_REQUEST_STEPS},
                   (struct jvm_query){.thread = thread, frame}, NULL,
                   (struct observer){hear_footing, footing}, error);
}

static bool set_probe(struct replica *scout, const struct probe *probe, struct error *error)
{
    const char *texts[] = {probe->file, probe->condition, probe->expressions};
    struct buffer data = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_append(&data, texts[i], strlen(texts[i]) + 1);
    bool fine = jvm_request(scout,
                            (struct message){.type = JVM_REQUEST_PROBE,
                                             .size = (uint32_t)data.size,
                                             .line = (uint64_t)probe->line},
                            data.data, (struct observer){0}, error);
    free(data.data);
    return fine;
}

struct stretch {
    uint64_t from;
    struct jvm_point until;
    const key_list *keys;
    const probe_list *probes;
    const uint64_t *found; // it is cut short once this is not 0; or NULL
    int deepest;           // that is worth counting, or 0 for any
};

static bool scan(struct history *history, struct stretch stretch, struct observer observer,
                 struct error *error)
{
    struct buffer data = {0};
    buffer_append(&data, &stretch.until, sizeof stretch.until);
    ARRAY_EACH (key, stretch.keys)
        buffer_append(&data, key, sizeof *key);
    if (stretch.until.key)
        buffer_append(&data, &stretch.until.key, sizeof stretch.until.key);
    struct replica *scout = history_visit(history, (struct jvm_point){stretch.from}, error);
    struct message request = {.type = JVM_REQUEST_SCAN,
                              .size = (uint32_t)data.size,
                              .run = {.until = stretch.until.event + (stretch.until.key != 0),
                                      .milliseconds = stretch.found ? WINDOW_MS : 0}};
    bool fine = scout;
    if (fine && stretch.deepest)
        fine = jvm_request(
            scout,
            (struct message){.type = JVM_REQUEST_LIMIT_DEPTH, .deepest = (uint64_t)stretch.deepest},
            NULL, (struct observer){0}, error);
    ARRAY_EACH (probe, stretch.probes)
        fine = fine && set_probe(scout, probe, error);
    for (bool goes_on =
             fine && !is_at_end(scout) && replica_status(scout).event < request.run.until;
         goes_on; request.size = 0) {
        fine = jvm_request(scout, request, data.data, observer, error);
        history_note_progress(history, replica_status(scout).event);
        goes_on = fine && stretch.found && !*stretch.found && !is_at_end(scout) &&
                  replica_status(scout).event < request.run.until;
    }
    replica_free(scout);
    free(data.data);
    return fine;
}

bool run_with_probes(struct history *history, const probe_list *probes, uint64_t from,
                     struct jvm_point until, struct observer observer, struct error *error)
{
    return scan(history, (struct stretch){from, until, &(key_list){0}, probes, .deepest = 1},
                observer, error);
}

static uint64_t lines_of(const struct sighting *sighting)
{
    return key_beside(sighting->point.key, KEY_LINES, 0);
}

static bool on_same_line(const struct sighting *a, const struct sighting *b)
{
    return a->depth == b->depth && a->line == b->line && lines_of(a) == lines_of(b);
}

static bool ends_step(struct sweep *sweep, const struct sighting *sighting)
{
    const struct jvm_search *search = sweep->search;
    const struct sighting *origin = &search->footing.here;
    enum key_kind kind = kind_of_key(sighting->point.key);
    if (search->step == NO_STEP || sighting->tid != origin->tid ||
        (kind != KEY_BYTECODE && kind != KEY_ENTRY) || sighting->line <= 0)
        return false;
    int deepest =
        search->step == STEP_INTO ? INT32_MAX : origin->depth - (search->step == STEP_OUT);
    if (!search->backwards)
        return sighting->depth < origin->depth ||
               (sighting->depth <= deepest && sighting->begins_line &&
                !on_same_line(sighting, origin));
    if (sighting->depth > deepest || !sighting->begins_line || kind == KEY_ENTRY)
        return false;
    bool is_new = !on_same_line(sighting, &sweep->last);
    sweep->last = *sighting;
    return is_new;
}

// A method's entry and its first bytecode are one place, seen twice.
static bool is_same_place(const struct sighting *entry, const struct sighting *next)
{
    return kind_of_key(entry->point.key) == KEY_ENTRY && on_same_line(entry, next) &&
           kind_of_key(next->point.key) == KEY_BYTECODE && !index_of_key(next->point.key);
}

static void note_entry(struct sweep *sweep, const struct sighting *sighting)
{
    ARRAY_EACH (key, &sweep->entered)
        if (*key == lines_of(sighting))
            return;
    if (sweep->entered.count < MOST_KEYS)
        ARRAY_PUSH(&sweep->entered, lines_of(sighting));
}

void candidate_free(struct candidate_stop *candidate)
{
    free(candidate->class);
    free(candidate->source);
}

static void hear_sighting(void *context, struct message response, const void *data)
{
    struct sweep *sweep = context;
    const struct jvm_search *search = sweep->search;
    struct sighting sighting, before = sweep->latest;
    if (response.type != JVM_RESPONSE_SIGHTING)
        return;
    memcpy(&sighting, data, sizeof sighting);
    sweep->latest = sighting;
    if (is_same_point(search->from, sighting.point) ||
        (is_same_point(search->from, before.point) && is_same_place(&before, &sighting))) {
        sweep->is_past = true;
        return;
    }
    sweep->is_past |= sighting.point.event >= search->from.event + (search->from.key != 0);
    if (sweep->is_past == search->backwards ||
        (!search->backwards && sweep->found.sighting.point.event))
        return;
    struct candidate_stop candidate = {
        sighting, (char *)jvm_response_text(response, data, sizeof sighting, 0),
        (char *)jvm_response_text(response, data, sizeof sighting, 1), ends_step(sweep, &sighting)};
    if (search->stops(search->context, &candidate)) {
        candidate_free(&sweep->found);
        sweep->found = candidate;
        sweep->found.class = copy_text(candidate.class);
        sweep->found.source = copy_text(candidate.source);
        sweep->entered.count = 0;
    } else if (kind_of_key(sighting.point.key) == KEY_ENTRY) {
        note_entry(sweep, &sighting);
    }
}

// To count frames at each level of a deep recursion takes long. A step over or out needs to know
// only that a frame is deeper than its own.
static int deepest_for(const struct jvm_search *search)
{
    if (search->keys.count || search->step == STEP_INTO)
        return 0;
    return search->step == NO_STEP ? 1 : (search->footing.here.depth & (INT32_MAX / 2)) + 1;
}

static bool sweep_over(struct history *history, struct sweep *sweep, uint64_t from,
                       struct jvm_point until, struct error *error)
{
    const struct jvm_search *search = sweep->search;
    sweep->is_past = false;
    sweep->last = sweep->latest = (struct sighting){0};
    return scan(history,
                (struct stretch){from, until, &sweep->keys, &search->probes,
                                 search->backwards ? NULL : &sweep->found.sighting.point.event,
                                 .deepest = deepest_for(search)},
                (struct observer){hear_sighting, sweep}, error);
}

static void append_keys(key_list *keys, const key_list *more)
{
    ARRAY_EACH (key, more)
        ARRAY_PUSH(keys, *key);
}

uint64_t stretch_before(const struct history *history, uint64_t until, uint64_t *span)
{
    enum { GROWTH = 4 };
    uint64_t checkpoint = history_checkpoint_before(history, until), events = *span ? *span : 1;
    *span = events < until ? events * GROWTH : events;
    return checkpoint && until - checkpoint > events ? until - events : checkpoint;
}

// A step back into learns which methods ran since the last line that it knew of, and looks again.
static bool sweep_backwards(struct history *history, struct sweep *sweep, struct error *error)
{
    struct jvm_point until = sweep->search->from;
    for (uint64_t from, span = 0;
         !sweep->found.sighting.point.event && until.event >= sweep->search->earliest &&
         (from = stretch_before(history, until.event + (until.key != 0), &span));
         until = (struct jvm_point){from}) {
        if (!sweep_over(history, sweep, from, until, error))
            return false;
        append_keys(&sweep->keys, &sweep->entered);
        if (sweep->entered.count && !sweep_over(history, sweep, from, until, error))
            return false;
    }
    return true;
}

// The origin's own key may be slow to watch, and is needed only up to the next event.
static bool sweep_forwards(struct history *history, struct sweep *sweep, struct error *error)
{
    struct jvm_point from = sweep->search->from;
    struct jvm_point until = {sweep->search->latest ? sweep->search->latest + 1 : END_OF_TIME};
    if (from.key) {
        ARRAY_PUSH(&sweep->keys, from.key);
        if (!sweep_over(history, sweep, from.event, (struct jvm_point){from.event + 1}, error))
            return false;
        sweep->keys.count--;
    }
    return sweep->found.sighting.point.event ||
           (!sweep->keys.count && !sweep->search->probes.count) ||
           sweep_over(history, sweep, from.event + (from.key != 0), until, error);
}

bool search_history(struct history *history, const struct jvm_search *search,
                    struct candidate_stop *found, struct error *error)
{
    struct sweep sweep = {search};
    append_keys(&sweep.keys, &search->keys);
    ARRAY_EACH (key, &search->footing.keys) // of which the first is for the frame's own lines
        if (search->step != STEP_OUT || key > search->footing.keys.items)
            ARRAY_PUSH(&sweep.keys, *key);
    if (search->step == STEP_INTO)
        ARRAY_PUSH(&sweep.keys, make_key(KEY_ENTRY, 0, 0, 0));
    bool fine = (!sweep.keys.count && !search->probes.count) ||
                (search->backwards ? sweep_backwards : sweep_forwards)(history, &sweep, error);
    *found = sweep.found;
    free(sweep.keys.items);
    free(sweep.entered.items);
    return fine;
}
