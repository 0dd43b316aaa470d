#include "replayer/queries/coverage.h"

#include "replayer/failures/failures.h"

#include <stdlib.h>

// A replay is not trusted to end its reports. No real run has this many pairs of a test and a line.
enum { MOST_ENTRIES = 1 << 25 };

static int compare_events(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

// A process may be working for a test of its parent, so the edges are those of all processes.
static void make_query(struct tally *tally)
{
    size_t size = sizeof *tally->query + 2 * tally->tests->attempts.count * sizeof(uint64_t);
    struct count_query *query = allocate(size);
    query->until = tally->options->until;
    query->counts_libraries = tally->options->counts_libraries;
    ARRAY_EACH (attempt, &tally->tests->attempts) {
        query->edges[query->edge_count++] = attempt->start->event;
        if (attempt->end)
            query->edges[query->edge_count++] = attempt->end->event;
    }
    qsort(query->edges, query->edge_count, sizeof *query->edges, compare_events);
    tally->query = query;
    tally->query_size = (uint32_t)size;
}

bool tally_open(struct tally *tally, const struct query_scope *scope,
                const struct coverage_options *options, struct error *error)
{
    *tally = (struct tally){.options = options, .tests = options->tests ?: &tally->own_tests};
    struct failure_options reading = {.memory = scope->memory, .without_replay = true};
    if (!options->tests && !failures_read_tests(scope->reader, reading, &tally->own_tests, error))
        return false;
    tally->lookup = test_lookup_open(scope->reader, tally->tests);
    make_query(tally);
    return true;
}

static void forget_hits(struct tally *tally)
{
    ARRAY_FREE(&tally->entries);
    hash_map_free(&tally->by_site);
}

void tally_close(struct tally *tally)
{
    forget_hits(tally);
    test_lookup_close(tally->lookup);
    test_log_free(&tally->own_tests);
    free(tally->query);
}

void tally_add(struct tally *tally, int process, int thread, struct site_hits hits)
{
    struct test_lookup_key when = {
        .process = process, .thread = thread, .event = hits.event, .attempt = hits.attempt};
    struct tally_entry entry = {.attempt = test_lookup_find_attempt(tally->lookup, when),
                                .site = hits.site,
                                .hits = hits.hits};
    size_t key_size = offsetof(struct tally_entry, hits);
    const size_t *index = hash_map_find(&tally->by_site, &entry, key_size);
    if (index) {
        tally->entries.items[*index].hits += hits.hits;
    } else if (tally->entries.count < MOST_ENTRIES) {
        hash_map_set(&tally->by_site, &entry, key_size, tally->entries.count);
        ARRAY_PUSH(&tally->entries, entry);
    }
}

static int compare_lines(const void *left, const void *right)
{
    const struct counted_line *a = left, *b = right;
    return (a->site > b->site) - (a->site < b->site);
}

static int compare_entries(const void *left, const void *right)
{
    const struct tally_entry *a = left, *b = right;
    return (a->site > b->site) - (a->site < b->site);
}

static void emit(const struct tally *tally, const struct counted_line *line,
                 struct tally_entry entry)
{
    struct covered_line covered = {.url = line->url, .line = line->line, .hits = entry.hits};
    if (entry.attempt) {
        covered.attempt = (uint64_t)entry.attempt->start->attempt;
        covered.test = &tally->tests->tests.items[entry.attempt->test];
    }
    tally->options->on_line(tally->options->context, &covered);
}

void tally_emit(struct tally *tally, counted_line_list *lines)
{
    const struct tally_entry *entries = tally->entries.items;
    size_t count = tally->entries.count, first = 0;
    if (lines->count)
        qsort(lines->items, lines->count, sizeof *lines->items, compare_lines);
    if (count)
        qsort(tally->entries.items, count, sizeof *entries, compare_entries);
    ARRAY_EACH (line, lines) {
        if (tally->options->lists_all_lines)
            emit(tally, line, (struct tally_entry){0});
        while (first < count && entries[first].site < line->site)
            first++;
        for (size_t i = first; i < count && entries[i].site == line->site; i++)
            emit(tally, line, entries[i]);
    }
    forget_hits(tally);
}

bool tally_wants(const struct tally *tally, const char *url, enum source_role role)
{
    const struct coverage_options *options = tally->options;
    return options->wants ? options->wants(options->context, url, role) : role == ROLE_USERS;
}

bool tally_offer_source(const struct tally *tally, const char *url, const json_t *text)
{
    const struct coverage_options *options = tally->options;
    return !options->on_source || options->on_source(options->context, url, text);
}
