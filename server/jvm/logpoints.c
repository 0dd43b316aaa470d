// What the logpoints would have said, from the start up to the present.
#include "server/json_text.h"
#include "server/jvm/jvm.h"

#include <stdlib.h>

enum { MOST_KEPT = 256 * ENTRIES_SHOWN };

static json_t *word_of(const char *preview)
{
    json_t *text = *preview == '"' ? json_loads(preview, JSON_DECODE_ANY, NULL) : NULL;
    return json_pack("{ss so}", "type", "string", "value", text ? text : json_text(preview));
}

static void keep_entry(void *context, struct message report, const void *data)
{
    struct journal *journal = context;
    struct jvm_point point;
    if (report.type != JVM_REPORT_PRINTED || report.size < sizeof point || report.a > report.size ||
        journal->logged.count == MOST_KEPT)
        return;
    memcpy(&point, data, sizeof point);
    json_t *words = json_array();
    for (int i = 1; i == 1 || (uint64_t)i <= report.a; i++)
        json_array_append_new(words, word_of(report_text(report, data, sizeof point, i)));
    char *text = json_finish(words);
    struct entry *entry = allocate(sizeof *entry + strlen(text) + 1);
    entry->saying = (struct saying){SAID_BY_LOGPOINT, "log", report.b, {.event = point.event}};
    entry->text = memcpy(entry->data, text, entry->size = strlen(text));
    ARRAY_PUSH(&journal->logged, entry);
    free(text);
}

static void count_entry(void *count, struct message report, const void *data)
{
    (void)data;
    *(size_t *)count += report.type == JVM_REPORT_PRINTED;
}

// Entries are kept for whole stretches between events. Of the present's, they are counted anew.
static bool cover(struct session *session, const probe_list *probes, struct error *error)
{
    struct jvm_scene *jvm = session->scene.jvm;
    struct journal *journal = &session->journal;
    struct jvm_point now = jvm->present;
    if (jvm->logged_until <= now.event &&
        !run_with_probes(jvm->history, probes, jvm->logged_until, (struct jvm_point){now.event + 1},
                         (struct observer){keep_entry, journal}, error))
        return false;
    journal->edition += !jvm->logged_until && journal->logged.count; // they go among what is shown
    jvm->logged_until = jvm->logged_until > now.event ? jvm->logged_until : now.event + 1;
    size_t before = 0, beside = 0, said = 0;
    ARRAY_EACH (entry, &journal->logged) {
        before += (*entry)->saying.sighting.event < now.event;
        beside += (*entry)->saying.sighting.event == now.event;
    }
    if (beside && now.key &&
        !run_with_probes(jvm->history, probes, now.event, now,
                         (struct observer){count_entry, &said}, error))
        return false;
    journal->logged_so_far = before + (said < beside ? said : beside);
    return true;
}

static void start_over(struct session *session)
{
    struct journal *journal = &session->journal;
    journal->edition += journal->logged.count > 0;
    entries_free(&journal->logged);
    journal->logged_so_far = 0;
    session->scene.jvm->logged_until = 0;
}

bool jvm_find_logs(struct session *session, struct error *error)
{
    struct jvm_scene *jvm = session->scene.jvm;
    if (session->journal.logging_edition != session->settings.logging_edition)
        start_over(session);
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
        start_over(session);
    free(probes.items);
    text_list_free(&texts);
    return fine;
}
