// Lists the hits of logpoints, and of breakpoints with a hit rule. A hit's origin is its point. Its
// text has the previews of the printed values, or else why there are none, each with a NUL.
#include "replayer/jvm/target/target.h"

#include <stdlib.h>

// No more hits than this are kept from one scan.
enum { MOST_HITS_KEPT = 1024000 };

struct jvm_point jvm_hit_point(const struct console_entry *hit)
{
    struct jvm_point point;
    memcpy(&point, hit->origin, sizeof point);
    return point;
}

static void keep_hit(void *context, struct message response, const void *data)
{
    console_entry_list *hits = context;
    if (response.type != JVM_RESPONSE_PRINTED || hits->count == MOST_HITS_KEPT)
        return;
    struct jvm_point point;
    memcpy(&point, data, sizeof point);
    struct buffer previews = {0};
    for (int i = 1; i == 1 || (uint64_t)i <= response.printed.values; i++) {
        const char *preview = jvm_response_text(response, data, sizeof point, i);
        buffer_append(&previews, preview, strlen(preview) + 1);
    }
    struct console_entry hit = {.kind = ENTRY_LOGPOINT,
                                .entries_before = response.printed.entries_before,
                                .tick = point.event,
                                .method = "log",
                                .text = (const char *)previews.data,
                                .size = previews.size,
                                .origin = &point};
    ARRAY_PUSH(hits, console_entry_copy(hit, sizeof point));
    free(previews.data);
}

static probe_list logpoint_probes(const struct jvm_target *jvm)
{
    const struct stop_conditions *conditions = jvm->base.conditions;
    probe_list probes = {0};
    if (conditions->breakpoints_are_off || conditions->skips_all)
        return probes;
    ARRAY_EACH (breakpoint, &conditions->breakpoints)
        if ((*breakpoint)->log_arguments)
            jvm_add_probes(jvm, *breakpoint, (*breakpoint)->log_arguments, &probes);
    return probes;
}

static bool scan(struct jvm_target *jvm, const probe_list *probes, uint64_t from, uint64_t until,
                 console_entry_list *hits, struct error *error)
{
    return jvm_run_with_probes(jvm->history, probes, from, (struct jvm_point){.event = until},
                               (struct observer){.handle = keep_hit, .context = hits}, error);
}

// Scans ever longer ranges before `until`, so that the work depends on how far back the hits are.
static bool scan_backwards(struct jvm_target *jvm, const probe_list *probes,
                           struct hit_search *search, console_entry_list *hits, struct error *error)
{
    uint64_t start = history_start(jvm->history), span = 0;
    uint64_t earliest = search->from > start ? search->from : start;
    for (uint64_t until = search->until; until > earliest;) {
        if (hits->count >= search->enough) {
            search->from = until;
            break;
        }
        uint64_t from = jvm_range_before(jvm->history, until, &span);
        from = from > earliest ? from : earliest;
        console_entry_list earlier = {0};
        bool fine = scan(jvm, probes, from, until, &earlier, error);
        console_entry_list_append(&earlier, hits);
        *hits = earlier;
        if (!fine)
            return false;
        until = from;
    }
    return true;
}

bool jvm_op_collect_hits(struct target *target, struct hit_search *search, console_entry_list *hits,
                         struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    probe_list probes = {0};
    if (search->breakpoint) // a probe that prints nothing would stop, and not report its hits
        jvm_add_probes(jvm, search->breakpoint, "0", &probes);
    else
        probes = logpoint_probes(jvm);
    if (!probes.count)
        return true;

    console_entry_list found = {0};
    bool fine = search->breakpoint ? scan(jvm, &probes, search->from, search->until, &found, error)
                                   : scan_backwards(jvm, &probes, search, &found, error);
    if (fine)
        console_entry_list_append(hits, &found);
    console_entry_list_free(&found);
    free(probes.items);
    return fine;
}

static void count_hit(void *count, struct message response, const void *data)
{
    (void)data;
    *(size_t *)count += response.type == JVM_RESPONSE_PRINTED;
}

// Points with different keys have no order, so this replays from the event to the present.
bool jvm_op_count_passed(struct target *target, struct console_entry *const *hits, size_t count,
                         size_t *passed, struct error *error)
{
    (void)hits;
    struct jvm_target *jvm = jvm_target_of(target);
    struct jvm_point now = jvm_present(jvm)->point;
    *passed = 0;
    if (!count || !now.key)
        return true;
    probe_list probes = logpoint_probes(jvm);
    size_t seen = 0;
    bool fine =
        jvm_run_with_probes(jvm->history, &probes, now.event, now,
                            (struct observer){.handle = count_hit, .context = &seen}, error);
    free(probes.items);
    *passed = seen < count ? seen : count;
    return fine;
}

// A string's preview has quotes, which a console does not print.
static struct value value_of(const char *preview)
{
    json_t *string = *preview == '"' ? json_loads(preview, JSON_DECODE_ANY, NULL) : NULL;
    struct value value = {.kind = VALUE_STRING,
                          .text = copy_text(preview),
                          .plain = copy_text(string ? json_string_value(string) : preview)};
    json_decref(string);
    return value;
}

value_list jvm_op_entry_arguments(const struct console_entry *entry)
{
    value_list values = {0};
    for (const char *at = entry->text; at < entry->text + entry->size; at += strlen(at) + 1)
        ARRAY_PUSH(&values, value_of(at));
    return values;
}
