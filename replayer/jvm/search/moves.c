// A search has a copy of the JVM watch some keys over a range of events, and asks its caller about
// each hit. Going backwards it takes ever earlier ranges, and keeps the last hit of each.
#include "replayer/jvm/search/moves.h"

#include <stdlib.h>

// A scan forwards looks at its result this often.
enum { WINDOW_MS = 5, MOST_KEYS = 1 << 16 };

struct search_state {
    const struct jvm_search *search;
    key_list keys;
    bool is_past;          // the scan has passed the point where the move began
    struct jvm_hit last;   // of the stepping thread, in a frame that counts
    struct jvm_hit latest; // of any kind
    struct candidate_stop found;
    key_list entered; // the lines of the methods that were entered since `found`
};

bool jvm_is_jdk_class(const char *class)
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

void jvm_sort_points(point_list *points)
{
    if (points->count)
        qsort(points->items, points->count, sizeof *points->items, compare_points);
}

bool jvm_has_point(const point_list *sorted, struct jvm_point point)
{
    return sorted->count &&
           bsearch(&point, sorted->items, sorted->count, sizeof point, compare_points);
}

void jvm_add_keys(key_list *keys, struct message response, const void *data)
{
    for (size_t i = 0; response.type == JVM_RESPONSE_KEYS && i < response.size / sizeof(uint64_t) &&
                       keys->count < MOST_KEYS;
         i++) {
        uint64_t key;
        memcpy(&key, (const char *)data + i * sizeof key, sizeof key);
        ARRAY_PUSH(keys, key);
    }
}

static void take_origin(void *context, struct message response, const void *data)
{
    struct step_origin *origin = context;
    if (response.type == JVM_RESPONSE_HIT)
        memcpy(&origin->here, data, sizeof origin->here);
    jvm_add_keys(&origin->keys, response, data);
}

bool jvm_find_step_origin(struct replica *copy, int thread, int frame, struct step_origin *origin,
                          struct error *error)
{
    *origin = (struct step_origin){0};
    return jvm_ask(copy, (struct message){.type = JVM_REQUEST_STEPS},
                   (struct jvm_query){.thread = thread, .frame = frame}, NULL,
                   (struct observer){.handle = take_origin, .context = origin}, error);
}

bool jvm_find_frame(struct replica *copy, int thread, int frame, struct jvm_hit *here,
                    struct error *error)
{
    struct step_origin origin;
    bool fine = jvm_find_step_origin(copy, thread, frame, &origin, error);
    *here = origin.here;
    free(origin.keys.items);
    return fine;
}

static bool set_probe(struct replica *copy, const struct probe *probe, struct error *error)
{
    const char *texts[] = {probe->file, probe->condition ?: "", probe->expressions ?: ""};
    struct buffer data = {0};
    replica_watch_conditions(copy, probe->on_failure);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_append(&data, texts[i], strlen(texts[i]) + 1);
    bool fine = jvm_request(copy,
                            (struct message){.type = JVM_REQUEST_PROBE,
                                             .size = (uint32_t)data.size,
                                             .probe = {.breakpoint = probe->breakpoint,
                                                       .wants_json = probe->wants_json,
                                                       .line = (uint32_t)probe->line}},
                            data.data, (struct observer){0}, error);
    free(data.data);
    return fine;
}

struct scan_range {
    uint64_t from;
    struct jvm_point until;
    const key_list *keys;
    key_list classifiers;
    const probe_list *probes;
    const uint64_t *found; // the scan ends early once this is not 0; or NULL
    int deepest;           // the greatest depth that is worth counting, or 0 for any
};

static bool scan(struct history *history, struct scan_range range, struct observer observer,
                 struct error *error)
{
    struct buffer data = {0};
    buffer_append(&data, &range.until, sizeof range.until);
    ARRAY_EACH (key, range.keys)
        buffer_append(&data, key, sizeof *key);
    if (range.until.key)
        buffer_append(&data, &range.until.key, sizeof range.until.key);
    struct replica *copy = history_visit(history, (struct jvm_point){.event = range.from}, error);
    struct message request = {.type = JVM_REQUEST_SCAN,
                              .size = (uint32_t)data.size,
                              .run = {.until = range.until.event + (range.until.key != 0),
                                      .milliseconds = range.found ? WINDOW_MS : 0}};
    bool fine = copy;
    if (fine && range.deepest)
        fine = jvm_request(
            copy,
            (struct message){.type = JVM_REQUEST_LIMIT_DEPTH, .deepest = (uint64_t)range.deepest},
            NULL, (struct observer){0}, error);
    if (fine && range.classifiers.count)
        fine = jvm_request(
            copy,
            (struct message){.type = JVM_REQUEST_CLASSIFY,
                             .size = (uint32_t)(range.classifiers.count * sizeof(uint64_t))},
            range.classifiers.items, (struct observer){0}, error);
    ARRAY_EACH (probe, range.probes)
        fine = fine && set_probe(copy, probe, error);
    while (fine && !is_at_end(copy) && replica_status(copy).event < request.run.until) {
        fine = jvm_request(copy, request, data.data, observer, error);
        history_note_progress(history, replica_status(copy).event);
        if (!range.found || *range.found)
            break;
        request.size = 0; // The copy keeps watching the same keys.
    }
    replica_free(copy);
    free(data.data);
    return fine;
}

bool jvm_run_with_probes(struct history *history, const probe_list *probes, uint64_t from,
                         struct jvm_point until, struct observer observer, struct error *error)
{
    struct scan_range range = {
        .from = from, .until = until, .keys = &(key_list){0}, .probes = probes, .deepest = 1};
    return scan(history, range, observer, error);
}

static uint64_t lines_of(const struct jvm_hit *hit)
{
    return key_beside(hit->point.key, KEY_LINES, 0);
}

static bool on_same_line(const struct jvm_hit *a, const struct jvm_hit *b)
{
    return a->depth == b->depth && a->line == b->line && lines_of(a) == lines_of(b);
}

static bool ends_step(struct search_state *state, const struct jvm_hit *hit)
{
    const struct jvm_search *search = state->search;
    const struct jvm_hit *origin = &search->origin.here;
    enum key_kind kind = kind_of_key(hit->point.key);
    if (search->step == NO_STEP || hit->tid != origin->tid ||
        (kind != KEY_BYTECODE && kind != KEY_ENTRY) || hit->line <= 0)
        return false;
    int deepest =
        search->step == STEP_INTO ? INT32_MAX : origin->depth - (search->step == STEP_OUT);
    if (!search->backwards)
        return hit->depth < origin->depth ||
               (hit->depth <= deepest && hit->begins_line && !on_same_line(hit, origin));
    if (hit->depth > deepest || !hit->begins_line || kind == KEY_ENTRY)
        return false;
    bool is_new = !on_same_line(hit, &state->last);
    state->last = *hit;
    return is_new;
}

// A method's entry and the start of its first line are two hits at one location.
static bool is_same_location(const struct jvm_hit *entry, const struct jvm_hit *next)
{
    return kind_of_key(entry->point.key) == KEY_ENTRY && on_same_line(entry, next) &&
           kind_of_key(next->point.key) == KEY_BYTECODE && next->begins_line;
}

static void note_entry(struct search_state *state, const struct jvm_hit *hit)
{
    ARRAY_EACH (key, &state->entered)
        if (*key == lines_of(hit))
            return;
    if (state->entered.count < MOST_KEYS)
        ARRAY_PUSH(&state->entered, lines_of(hit));
}

void jvm_candidate_free(struct candidate_stop *candidate)
{
    free(candidate->class);
    free(candidate->source);
}

static void take_hit(void *context, struct message response, const void *data)
{
    struct search_state *state = context;
    const struct jvm_search *search = state->search;
    struct jvm_hit hit, before = state->latest;
    if (response.type != JVM_RESPONSE_HIT)
        return;
    memcpy(&hit, data, sizeof hit);
    state->latest = hit;
    if (is_same_point(search->from, hit.point) ||
        (is_same_point(search->from, before.point) && is_same_location(&before, &hit))) {
        state->is_past = true;
        return;
    }
    state->is_past |= hit.point.event >= search->from.event + (search->from.key != 0);
    if (state->is_past == search->backwards || (!search->backwards && state->found.hit.point.event))
        return;
    struct candidate_stop candidate = {
        .hit = hit,
        .class = (char *)jvm_response_text(response, data, sizeof hit, 0),
        .source = (char *)jvm_response_text(response, data, sizeof hit, 1),
        .is_step = ends_step(state, &hit)};
    if (search->stops(search->context, &candidate)) {
        jvm_candidate_free(&state->found);
        state->found = candidate;
        state->found.class = copy_text(candidate.class);
        state->found.source = copy_text(candidate.source);
        state->entered.count = 0;
    } else if (kind_of_key(hit.point.key) == KEY_ENTRY) {
        note_entry(state, &hit);
    }
}

// To count frames at each level of a deep recursion takes long. A step over or out needs to know
// only that a frame is deeper than its own.
static int deepest_for(const struct jvm_search *search)
{
    if (search->keys.count || search->step == STEP_INTO)
        return 0;
    return search->step == NO_STEP ? 1 : (search->origin.here.depth & (INT32_MAX / 2)) + 1;
}

static bool search_range(struct history *history, struct search_state *state, uint64_t from,
                         struct jvm_point until, struct error *error)
{
    const struct jvm_search *search = state->search;
    state->is_past = false;
    state->last = (struct jvm_hit){0};
    state->latest = (struct jvm_hit){0};
    struct scan_range range = {
        .from = from,
        .until = until,
        .keys = &state->keys,
        .classifiers = search->classifiers,
        .probes = &search->probes,
        .found = search->backwards ? NULL : &state->found.hit.point.event,
        .deepest = deepest_for(search),
    };
    return scan(history, range, (struct observer){.handle = take_hit, .context = state}, error);
}

void jvm_append_keys(key_list *keys, const key_list *more)
{
    ARRAY_EACH (key, more)
        ARRAY_PUSH(keys, *key);
}

uint64_t jvm_range_before(const struct history *history, uint64_t until, uint64_t *span)
{
    enum { GROWTH = 4 };
    uint64_t checkpoint = history_checkpoint_before(history, until), events = *span ? *span : 1;
    *span = events < until ? events * GROWTH : events;
    return checkpoint && until - checkpoint > events ? until - events : checkpoint;
}

static bool search_backwards(struct history *history, struct search_state *state,
                             struct error *error)
{
    struct jvm_point until = state->search->from;
    uint64_t span = 0;
    while (!state->found.hit.point.event && until.event >= state->search->earliest) {
        uint64_t from = jvm_range_before(history, until.event + (until.key != 0), &span);
        if (!from)
            break;
        if (!search_range(history, state, from, until, error))
            return false;

        // A step back into has now learnt which methods ran since the last line that it knew of. It
        // looks again, and watches their lines too.
        jvm_append_keys(&state->keys, &state->entered);
        if (state->entered.count && !search_range(history, state, from, until, error))
            return false;
        until = (struct jvm_point){.event = from};
    }
    return true;
}

// The origin's own key may be slow to watch, and is needed only up to the next event.
static bool search_forwards(struct history *history, struct search_state *state,
                            struct error *error)
{
    struct jvm_point from = state->search->from;
    struct jvm_point until = {.event =
                                  state->search->latest ? state->search->latest + 1 : END_OF_TIME};
    if (from.key) {
        ARRAY_PUSH(&state->keys, from.key);
        if (!search_range(history, state, from.event, (struct jvm_point){.event = from.event + 1},
                          error))
            return false;
        state->keys.count--;
    }
    return state->found.hit.point.event || (!state->keys.count && !state->search->probes.count) ||
           search_range(history, state, from.event + (from.key != 0), until, error);
}

bool jvm_search_history(struct history *history, const struct jvm_search *search,
                        struct candidate_stop *found, struct error *error)
{
    struct search_state state = {.search = search};
    jvm_append_keys(&state.keys, &search->keys);
    ARRAY_EACH (key, &search->origin.keys) // The first is for the frame's own lines.
        if (search->step != STEP_OUT || key > search->origin.keys.items)
            ARRAY_PUSH(&state.keys, *key);
    if (search->step == STEP_INTO)
        ARRAY_PUSH(&state.keys, make_key(KEY_ENTRY, 0, 0, 0));
    bool fine = (!state.keys.count && !search->probes.count) ||
                (search->backwards ? search_backwards : search_forwards)(history, &state, error);
    *found = state.found;
    free(state.keys.items);
    free(state.entered.items);
    return fine;
}

bool jvm_search_keys(struct history *history, struct jvm_search search, struct jvm_hit *found,
                     struct error *error)
{
    struct candidate_stop stop;
    search.step = NO_STEP;
    bool fine = jvm_search_history(history, &search, &stop, error);
    *found = stop.hit;
    jvm_candidate_free(&stop);
    return fine;
}
