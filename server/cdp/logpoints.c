// A logpoint speaks as if it had been there from the start. What it would have said is found from
// the present backwards, as far as a console shows, and is kept while the present stays near.
#include "server/cdp/session.h"
#include "server/jvm/jvm.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_KEPT = 64 * ENTRIES_SHOWN };

#define FIRST_KEY (UINT64_C(1) << 40)

struct harvest {
    struct journal *journal;
    entry_list entries;
};

static void gather(void *context, struct message report, const void *data)
{
    struct harvest *harvest = context;
    struct entry *entry = entry_of(report, data);
    entry->key = FIRST_KEY + harvest->journal->logged_ever++;
    ARRAY_PUSH(&harvest->entries, entry);
}

static uint64_t block_of(const struct entry *entry)
{
    return entry->saying.sighting.moment.block;
}

// One scout has seen all of a block, in order.
static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
    return block_of(a) != block_of(b) ? (block_of(a) > block_of(b) ? 1 : -1)
                                      : (a->key > b->key) - (a->key < b->key);
}

static bool collect(struct session *session, uint64_t *from, uint64_t until, size_t enough,
                    entry_list *entries, struct error *error)
{
    struct harvest harvest = {&session->journal};
    struct labour labour;
    labour_begin(&labour, session, session->scene);
    bool fine = cursor_collect_logs(session->scene.cursor, from, until, enough,
                                    (struct observer){gather, &harvest}, error);
    labour_end(&labour);
    if (!fine)
        entries_free(&harvest.entries);
    if (harvest.entries.count)
        qsort(harvest.entries.items, harvest.entries.count, sizeof(struct entry *),
              compare_entries);
    *entries = harvest.entries;
    return fine;
}

static void start_over(struct journal *journal, uint64_t block)
{
    journal->edition += journal->logged.count > 0;
    entries_free(&journal->logged);
    journal->from = journal->until = block;
    journal->logged_so_far = 0;
}

static bool extend_forwards(struct session *session, uint64_t until, struct error *error)
{
    struct journal *journal = &session->journal;
    uint64_t from = journal->until;
    entry_list later;
    if (!collect(session, &from, until, ENTRIES_SHOWN, &later, error))
        return false;
    if (from > journal->until)
        start_over(journal, from);
    journal->logged = entries_joined(journal->logged, later);
    journal->until = until;
    return true;
}

static bool extend_backwards(struct session *session, struct error *error)
{
    struct journal *journal = &session->journal;
    uint64_t from = 1;
    entry_list earlier;
    if (!collect(session, &from, journal->from, ENTRIES_SHOWN, &earlier, error))
        return false;
    journal->edition += earlier.count > 0;
    journal->logged_so_far += earlier.count;
    journal->logged = entries_joined(earlier, journal->logged);
    journal->from = from;
    return true;
}

// A logpoint on the present's own statement has spoken, as in a live debugger.
static bool count_so_far(struct session *session, struct moment now, struct error *error)
{
    struct journal *journal = &session->journal;
    size_t *count = &journal->logged_so_far;
    for (*count = 0; *count < journal->logged.count; ++*count) {
        struct position position = journal->logged.items[*count]->saying.sighting;
        if (position.moment.block == now.block &&
            !cursor_locate(session->scene.cursor, position, &position, error))
            return false;
        if (is_before(now, position.moment))
            break;
    }
    return true;
}

static bool cover(struct session *session, struct moment now, struct error *error)
{
    struct journal *journal = &session->journal;
    if (now.block < journal->from || !journal->until ||
        (now.block >= journal->until && journal->logged.count > MOST_KEPT))
        start_over(journal, now.block + 1);
    return (now.block < journal->until || extend_forwards(session, now.block + 1, error)) &&
           count_so_far(session, now, error) &&
           (journal->logged_so_far >= ENTRIES_SHOWN || journal->from <= 1 ||
            (extend_backwards(session, error) && count_so_far(session, now, error)));
}

static bool find_logs(struct session *session, struct error *error)
{
    struct journal *journal = &session->journal;
    struct moment now = cursor_present(session->scene.cursor)->position.moment;
    bool any = settings_have_logpoints(&session->settings);
    if (!any || journal->logging_edition != session->settings.logging_edition) {
        start_over(journal, 0);
        journal->covered = (struct moment){0};
        journal->logging_edition = session->settings.logging_edition;
    }
    if (!any || same_moment(journal->covered, now))
        return true;
    journal->covered = now;
    forecast_stop(session);
    return RETRY_IF_KILLED(error, cover(session, now, error));
}

void logpoints_catch_up(struct session *session)
{
    struct error error;
    if (!(session->scene.jvm ? jvm_find_logs : find_logs)(session, &error)) {
        fail(&error, "cannot find what the logpoints would have said: %s", error.text);
        complain(session, error.text);
    }
}

bool count_hits(struct session *session, const text_list *requests, hit_list *hits,
                struct error *error)
{
    uint64_t from = 1;
    entry_list entries;
    forecast_stop(session);
    session->counters = requests;
    bool fine = RETRY_IF_KILLED(
        error, collect(session, &from, END_OF_TIME, MOST_HITS + 1, &entries, error));
    session->counters = NULL;
    if (entries.count > MOST_HITS)
        fine = fail(error, "it is hit over %d times; use a condition instead", MOST_HITS);
    for (size_t i = 0; fine && i < entries.count; i++)
        ARRAY_PUSH(hits, entries.items[i]->saying.sighting);
    entries_free(&entries);
    return fine;
}
