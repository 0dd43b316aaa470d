#include "replayer/jvm/moves.h"

#include <stdlib.h>

// A scan forwards looks at its result this often.
enum { WINDOW_MS = 5, MOST_KEYS = 1 << 16 };

struct sweep {
    const struct search *search;
    key_list keys;
    bool is_past;           // the place where the move began
    struct sighting last;   // of the stepping thread, in a frame that counts
    struct sighting latest; // of any kind
    struct sighting found;
    bool is_step;
    char *class;
    key_list entered; // since `found`
};

static void hear_footing(void *context, struct message report, const void *data)
{
    struct footing *footing = context;
    if (report.type == JVM_REPORT_SIGHTING && report.size >= sizeof footing->here)
        memcpy(&footing->here, data, sizeof footing->here);
    for (size_t i = 0; report.type == JVM_REPORT_KEYS && i < report.size / sizeof(uint64_t) &&
                       footing->keys.count < MOST_KEYS;
         i++) {
        uint64_t key;
        memcpy(&key, (const char *)data + i * sizeof key, sizeof key);
        ARRAY_PUSH(&footing->keys, key);
    }
}

bool find_footing(struct replica *copy, int thread, struct footing *footing, struct error *error)
{
    *footing = (struct footing){0};
    return jvm_order(copy, (struct message){JVM_ORDER_STEPS, 0, (uint64_t)thread}, NULL,
                     (struct observer){hear_footing, footing}, error);
}

static uint64_t method_of(const struct sighting *sighting)
{
    return sighting->point.key << 3 >> 19;
}

static bool on_same_line(const struct sighting *a, const struct sighting *b)
{
    return a->depth == b->depth && a->line == b->line && method_of(a) == method_of(b);
}

static bool ends_step(struct sweep *scan, const struct sighting *sighting)
{
    const struct search *search = scan->search;
    const struct sighting *origin = &search->footing.here;
    enum key_kind kind = kind_of_key(sighting->point.key);
    if (search->step == NO_STEP || sighting->thread != origin->thread ||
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
    bool is_new = !on_same_line(sighting, &scan->last);
    scan->last = *sighting;
    return is_new;
}

// A method's entry and its first bytecode are one place, seen twice.
static bool is_same_place(const struct sighting *entry, const struct sighting *next)
{
    return kind_of_key(entry->point.key) == KEY_ENTRY && on_same_line(entry, next) &&
           kind_of_key(next->point.key) == KEY_BYTECODE && !(next->point.key & 0xffff);
}

static bool is_origin(const struct search *search, const struct sighting *sighting)
{
    return memcmp(&sighting->point, &search->from, sizeof search->from) == 0;
}

static void note_entry(struct sweep *scan, const struct sighting *sighting)
{
    uint64_t lines = make_key(KEY_LINES, 0, 0, 0) | method_of(sighting) << 16;
    ARRAY_EACH (key, &scan->entered)
        if (*key == lines)
            return;
    if (scan->entered.count < MOST_KEYS)
        ARRAY_PUSH(&scan->entered, lines);
}

static void hear_sighting(void *context, struct message report, const void *data)
{
    struct sweep *scan = context;
    const struct search *search = scan->search;
    struct sighting sighting, before = scan->latest;
    if (report.type != JVM_REPORT_SIGHTING || report.size < sizeof sighting)
        return;
    memcpy(&sighting, data, sizeof sighting);
    scan->latest = sighting;
    if (is_origin(search, &sighting) ||
        (is_origin(search, &before) && is_same_place(&before, &sighting))) {
        scan->is_past = true;
        return;
    }
    scan->is_past |= sighting.point.event >= search->from.event + (search->from.key != 0);
    if (scan->is_past == search->backwards || (!search->backwards && scan->found.point.event))
        return;
    const char *class = report_text(report, data, sizeof sighting, 0);
    bool is_step = ends_step(scan, &sighting);
    if (search->stops(search->context, &sighting, class, is_step)) {
        free(scan->class);
        scan->found = sighting;
        scan->is_step = is_step;
        scan->class = copy_text(class);
        scan->entered.count = 0;
    } else if (kind_of_key(sighting.point.key) == KEY_ENTRY) {
        note_entry(scan, &sighting);
    }
}

static bool scan_between(struct history *history, struct sweep *scan, uint64_t from, uint64_t until,
                         struct error *error)
{
    bool backwards = scan->search->backwards;
    struct replica *scout = history_visit(history, (struct jvm_point){from}, error);
    struct message order = {JVM_ORDER_SCAN, (uint32_t)(scan->keys.count * sizeof(uint64_t)), until,
                            backwards ? 0 : WINDOW_MS};
    bool fine = scout;
    scan->is_past = false;
    scan->last = scan->latest = (struct sighting){0};
    for (; fine && !is_at_end(scout) && replica_place(scout).event < until &&
           (backwards || !scan->found.point.event);
         order.size = 0)
        fine = jvm_order(scout, order, scan->keys.items, (struct observer){hear_sighting, scan},
                         error);
    replica_free(scout);
    return fine;
}

static void add_keys(key_list *keys, const key_list *more)
{
    ARRAY_EACH (key, more)
        ARRAY_PUSH(keys, *key);
}

// A step back into learns which methods ran since the last line that it knew of, and looks again.
static bool scan_backwards(struct history *history, struct sweep *scan, struct error *error)
{
    uint64_t present = scan->search->from.event;
    uint64_t until = present == END_OF_TIME ? present : present + 1;
    for (uint64_t from;
         !scan->found.point.event && (from = history_checkpoint_before(history, until));
         until = from) {
        if (!scan_between(history, scan, from, until, error))
            return false;
        add_keys(&scan->keys, &scan->entered);
        if (scan->entered.count && !scan_between(history, scan, from, until, error))
            return false;
    }
    return true;
}

bool search_history(struct history *history, const struct search *search, struct sighting *found,
                    bool *is_step, char **class, struct error *error)
{
    struct sweep scan = {search};
    add_keys(&scan.keys, &search->keys);
    add_keys(&scan.keys, &search->footing.keys);
    if (search->from.key)
        ARRAY_PUSH(&scan.keys, search->from.key);
    if (search->step == STEP_INTO)
        ARRAY_PUSH(&scan.keys, make_key(KEY_ENTRY, 0, 0, 0));
    bool fine = search->backwards
                    ? scan_backwards(history, &scan, error)
                    : scan_between(history, &scan, search->from.event, END_OF_TIME, error);
    *found = scan.found;
    *is_step = scan.is_step;
    *class = scan.class;
    free(scan.keys.items);
    free(scan.entered.items);
    return fine;
}
