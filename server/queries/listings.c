#include "server/queries/listings.h"

#include "base/hash_map.h"
#include "base/urls.h"
#include "replayer/queries/patterns.h"

#include <stdlib.h>

enum { MOST_NAMED = 10 }; // in the error for a name that fits several sources

struct gathering {
    const struct query_request *request;
    const char *script; // or NULL
    listing_list *listings;
    struct hash_map by_url; // their indexes
    json_t *seen;           // the roles of all the sources that were loaded, by URL
    bool lacks_text;        // of one that was wanted
};

static bool wants(void *context, const char *url, enum source_role role)
{
    struct gathering *gathering = context;
    json_object_set_new_nocheck(gathering->seen, url, json_integer(role));
    return gathering->script ? pattern_matches_url(gathering->script, url) : role == ROLE_USERS;
}

static struct listing *find_listing(const struct gathering *gathering, const char *url)
{
    const size_t *index = hash_map_find(&gathering->by_url, url, strlen(url));
    return index ? &gathering->listings->items[*index] : NULL;
}

static bool same_line(text_line_list a, text_line_list b, size_t index)
{
    struct text_line none = {.start = ""};
    struct text_line left = index < a.count ? a.items[index] : none;
    struct text_line right = index < b.count ? b.items[index] : none;
    return left.size == right.size && !memcmp(left.start, right.start, left.size);
}

// Tools differ in what they make of a file's line endings.
static bool has_same_lines(const struct listing *listing, const json_t *text)
{
    text_line_list lines = text_lines_split(text);
    bool is_same = true;
    for (size_t i = 0; is_same && (i < lines.count || i < listing->lines.count); i++)
        is_same = same_line(lines, listing->lines, i);
    free(lines.items);
    return is_same;
}

static bool take_source(void *context, const char *url, const json_t *text)
{
    struct gathering *gathering = context;
    struct listing *known = find_listing(gathering, url);
    if (!text) {
        gathering->lacks_text = true;
        return false;
    }
    if (known) {
        bool is_same = has_same_lines(known, text);
        known->has_other_text |= !is_same;
        return is_same;
    }
    struct listing listing = {
        .url = copy_text(url),
        .text = json_incref((json_t *)text),
        .lines = text_lines_split(text),
        .role = (enum source_role)json_integer_value(json_object_get(gathering->seen, url))};
    listing.hits = allocate(listing.lines.count * sizeof *listing.hits);
    hash_map_set(&gathering->by_url, url, strlen(url), gathering->listings->count);
    ARRAY_PUSH(gathering->listings, listing);
    return true;
}

static void take_line(void *context, const struct covered_line *line)
{
    const struct gathering *gathering = context;
    struct test_identity chosen = gathering->request->tests.chosen;
    struct listing *listing = find_listing(gathering, line->url);
    if (!listing || line->line < 1 || (size_t)line->line > listing->lines.count)
        return;
    struct line_hits *entry = &listing->hits[line->line - 1];
    entry->has_code = true;
    if (!chosen.name || (line->test && test_name_is_of(chosen, line->test)))
        entry->hits += line->hits;
}

static bool gather(struct gathering *gathering, bool counts_libraries, struct error *error)
{
    const struct query_scope *scope = &gathering->request->scope;
    struct coverage_options options = {.until = UINT64_MAX,
                                       .on_line = take_line,
                                       .context = gathering,
                                       .tests = &gathering->request->tests.log,
                                       .is_exact = true,
                                       .lists_all_lines = true,
                                       .counts_libraries = counts_libraries,
                                       .wants = wants,
                                       .on_source = take_source};
    for (const struct runtime_ops *const *each = all_runtimes; *each; each++) {
        if (!query_scope_has_runtime(scope, *each))
            continue;
        if (!(*each)->queries->coverage)
            return runtime_lacks(*each, "a count of lines", error);
        if (!(*each)->queries->coverage(scope, &options, error))
            return false;
    }
    return true;
}

static void free_listing(struct listing *listing)
{
    free(listing->url);
    json_decref(listing->text);
    free(listing->lines.items);
    free(listing->hits);
}

void listings_free(listing_list *listings)
{
    ARRAY_EACH (listing, listings)
        free_listing(listing);
    ARRAY_FREE(listings);
}

// A name with a slash means the file at that path from the run's folder before any other. After
// that the user's own sources come first.
static int rank_of(const struct gathering *gathering, const struct listing *listing)
{
    const char *script = gathering->script;
    char *path = url_to_path(listing->url, NULL);
    char *meant = format_text("%s/%s", query_scope_process(&gathering->request->scope)->directory,
                              starts_with(script, "./") ? script + strlen("./") : script);
    bool is_exact = strchr(script, '/') && text_is(path, meant);
    free(meant);
    free(path);
    return is_exact ? 0 : listing->role == ROLE_USERS ? 1 : 2;
}

static void keep_likeliest(const struct gathering *gathering)
{
    listing_list *listings = gathering->listings;
    int best = INT32_MAX;
    ARRAY_EACH (listing, listings)
        if (rank_of(gathering, listing) < best)
            best = rank_of(gathering, listing);
    size_t kept = 0;
    ARRAY_EACH (listing, listings) {
        if (rank_of(gathering, listing) == best)
            listings->items[kept++] = *listing;
        else
            free_listing(listing);
    }
    listings->count = kept;
}

static bool fail_as_unknown(const struct gathering *gathering, struct error *error)
{
    const char *test = gathering->request->tests.chosen.name;
    if (gathering->lacks_text)
        return fail_as(error, ERROR_INVALID, "the recording does not have the text of %s",
                       gathering->script);
    return pattern_fail_unmatched(gathering->script, gathering->seen,
                                  test ? " in that test's process" : "", error);
}

static bool fail_as_ambiguous(const struct gathering *gathering, struct error *error)
{
    const listing_list *listings = gathering->listings;
    struct buffer names = {0};
    for (size_t i = 0; i < listings->count && i < MOST_NAMED; i++) {
        char *path = url_to_path(listings->items[i].url, NULL);
        const char *name = path ?: listings->items[i].url;
        buffer_append(&names, "\n  ", strlen("\n  "));
        buffer_append(&names, name, strlen(name));
        free(path);
    }
    fail_as(error, ERROR_INVALID, "%zu sources are called %s, so give more of the path:%s%s",
            listings->count, gathering->script, (const char *)names.data,
            listings->count > MOST_NAMED ? "\n  ..." : "");
    free(names.data);
    return false;
}

static bool choose_named(const struct gathering *gathering, struct error *error)
{
    keep_likeliest(gathering);
    if (!gathering->listings->count)
        return fail_as_unknown(gathering, error);
    if (gathering->listings->count > 1 && !strchr(gathering->script, '*'))
        return fail_as_ambiguous(gathering, error);
    return true;
}

static int compare_urls(const void *left, const void *right)
{
    return strcmp(((const struct listing *)left)->url, ((const struct listing *)right)->url);
}

// Counting in libraries slows a replay down, so that is tried only if none of the user's fits.
bool listings_read(const struct query_request *request, const char *script, listing_list *listings,
                   struct error *error)
{
    struct gathering gathering = {
        .request = request, .script = script, .listings = listings, .seen = json_object()};
    query_scope_progress(&request->scope, "counting lines");
    bool ok = gather(&gathering, false, error);
    if (ok && script && !listings->count && !gathering.lacks_text)
        ok = gather(&gathering, true, error);
    query_scope_progress(&request->scope, NULL);
    if (listings->count)
        qsort(listings->items, listings->count, sizeof *listings->items, compare_urls);
    ok = ok && (!script || choose_named(&gathering, error));
    hash_map_free(&gathering.by_url);
    json_decref(gathering.seen);
    return ok;
}
