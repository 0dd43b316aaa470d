// What the logpoints would have said, from the present back for as far as a console shows.
#include "base/json_text.h"
#include "server/jvm/jvm.h"

#include <stdlib.h>

enum { MOST_KEPT = 1024 * ENTRIES_SHOWN };

static json_t *word_of(const char *preview)
{
    json_t *text = *preview == '"' ? json_loads(preview, JSON_DECODE_ANY, NULL) : NULL;
    return json_pack("{ss so}", "type", "string", "value", text ? text : json_text(preview));
}

static void keep_entry(void *context, struct message report, const void *data)
{
    entry_list *entries = context;
    struct jvm_point point;
    if (report.type != JVM_RESPONSE_PRINTED || entries->count == MOST_KEPT)
        return;
    memcpy(&point, data, sizeof point);
    json_t *words = json_array();
    for (int i = 1; i == 1 || (uint64_t)i <= report.printed.values; i++)
        json_array_append_new(words, word_of(jvm_response_text(report, data, sizeof point, i)));
    char *text = json_finish(words);
    struct entry *entry = allocate(sizeof *entry + strlen(text) + 1);
    entry->saying = (struct saying){
        SAID_BY_LOGPOINT, "log", report.printed.entries_before, {.event = point.event}};
    entry->text = memcpy(entry->data, text, entry->size = strlen(text));
    ARRAY_PUSH(entries, entry);
    free(text);
}

static void count_entry(void *count, struct message report, const void *data)
{
    (void)data;
    *(size_t *)count += report.type == JVM_RESPONSE_PRINTED;
}

static void start_over(struct journal *journal, uint64_t event)
{
    journal->edition += journal->logged.count > 0;
    entries_free(&journal->logged);
    journal->from = journal->until = event;
    journal->logged_so_far = 0;
}

// Goes back from `*from` until it has enough, or has come to `floor`.
static bool collect(struct history *history, const probe_list *probes, uint64_t floor,
                    uint64_t *from, entry_list *entries, struct error *error)
{
    for (uint64_t span = 0; *from > floor && entries->count < ENTRIES_SHOWN;) {
        uint64_t until = *from, start = stretch_before(history, until, &span);
        entry_list earlier = {0};
        *from = start > floor ? start : floor;
        bool fine = run_with_probes(history, probes, *from, (struct jvm_point){until},
                                    (struct observer){keep_entry, &earlier}, error);
        *entries = entries_joined(earlier, *entries);
        if (!fine)
            return false;
    }
    return true;
}

static bool extend_forwards(struct session *session, const probe_list *probes, struct error *error)
{
    struct jvm_scene *jvm = session->scene.jvm;
    struct journal *journal = &session->journal;
    uint64_t from = jvm->present.event + 1;
    entry_list later = {0};
    bool fine = collect(jvm->history, probes, journal->until, &from, &later, error);
    if (from > journal->until || journal->logged.count > MOST_KEPT)
        start_over(journal, from);
    journal->logged = entries_joined(journal->logged, later);
    journal->until = jvm->present.event + 1;
    return fine;
}

static size_t count_before(const struct journal *journal, uint64_t event)
{
    size_t count = 0;
    ARRAY_EACH (entry, &journal->logged)
        count += (*entry)->saying.sighting.event < event;
    return count;
}

// Entries are kept for whole stretches between events. Of the present's, they are counted anew.
static bool cover(struct session *session, const probe_list *probes, struct error *error)
{
    struct jvm_scene *jvm = session->scene.jvm;
    struct journal *journal = &session->journal;
    struct jvm_point now = jvm->present;
    entry_list earlier = {0};
    if (now.event < journal->from || !journal->until)
        start_over(journal, now.event + 1);
    bool fine = (now.event < journal->until || extend_forwards(session, probes, error)) &&
                (count_before(journal, now.event + 1) >= ENTRIES_SHOWN ||
                 collect(jvm->history, probes, history_start(jvm->history), &journal->from,
                         &earlier, error));
    journal->edition += earlier.count > 0;
    journal->logged = entries_joined(earlier, journal->logged);
    size_t before = count_before(journal, now.event),
           beside = count_before(journal, now.event + 1) - before, said = 0;
    fine = fine && (!beside || !now.key ||
                    run_with_probes(jvm->history, probes, now.event, now,
                                    (struct observer){count_entry, &said}, error));
    journal->logged_so_far = before + (said < beside ? said : beside);
    return fine;
}

bool jvm_find_logs(struct session *session, struct error *error)
{
    struct jvm_scene *jvm = session->scene.jvm;
    if (session->journal.logging_edition != session->settings.logging_edition)
        start_over(&session->journal, 0);
    else if (is_same_point(jvm->logs_counted, jvm->present))
        return true;
    session->journal.logging_edition = session->settings.logging_edition;
    jvm->logs_counted = jvm->present;
    text_list texts = {0};
    probe_list probes = jvm_probes(session, true, &texts);
    bool fine = true;
    if (probes.count) {
        struct labour labour;
        labour_begin(&labour, session, session->scene);
        fine = cover(session, &probes, error);
        labour_end(&labour);
    }
    if (!fine)
        start_over(&session->journal, 0);
    free(probes.items);
    text_list_free(&texts);
    return fine;
}
