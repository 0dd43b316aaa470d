#include "server/queries/test_names.h"

#include "replayer/queries/patterns.h"
#include "server/queries/findings.h"

#include <stdlib.h>
#include <string.h>

enum { NAMES_LISTED = 10, OTHER_FILE_DISTANCE = 1 << 24 };

enum fit { FITS_NOT, FITS_IN_ANOTHER_CASE, FITS_PART, FITS_TITLE, FITS_WHOLE };

struct candidate {
    struct test_identity identity;
    bool failed;
    enum fit fit;
    size_t distance;
};

typedef ARRAY(struct candidate) candidate_list;

bool test_name_is_of(struct test_identity identity, const struct test *test)
{
    return test->line == identity.line && !strcmp(test->name, identity.name) &&
           !strcmp(test->file, identity.file);
}

// A failure that the first release stored has only a name.
bool test_name_has_failure(struct test_identity identity, const struct failure *failure)
{
    return !strcmp(failure->test, identity.name) &&
           (!*failure->test_file ||
            (failure->test_line == identity.line && !strcmp(failure->test_file, identity.file)));
}

static const char *title_of(const char *name)
{
    for (const char *at = strstr(name, " > "); at; at = strstr(name, " > "))
        name = at + strlen(" > ");
    return name;
}

// Runners print a name with only spaces between its titles.
static enum fit fit_of_name(const char *name, const char *wanted)
{
    char *spaced = copy_text(name);
    for (char *at = strstr(spaced, " > "); at; at = strstr(at + 1, " > "))
        memmove(at + 1, at + 3, strlen(at + 3) + 1);
    const char *method = strrchr(name, '.');
    enum fit fit = FITS_NOT;
    if (!strcmp(name, wanted) || !strcmp(spaced, wanted))
        fit = FITS_WHOLE;
    else if (!strcmp(title_of(name), wanted) || (method && !strcmp(method + 1, wanted)))
        fit = FITS_TITLE;
    else if (strstr(name, wanted) || strstr(spaced, wanted))
        fit = FITS_PART;
    else if (strcasestr(name, wanted) || strcasestr(spaced, wanted))
        fit = FITS_IN_ANOTHER_CASE;
    free(spaced);
    return fit;
}

static bool path_ends_with(const char *path, const char *end, size_t length)
{
    if (length > 2 && !strncmp(end, "./", 2))
        return path_ends_with(path, end + 2, length - 2);
    size_t size = strlen(path);
    return length && length <= size && !strncmp(path + size - length, end, length) &&
           (length == size || path[size - length - 1] == '/');
}

// A file may have a line after it, as it has in the list of tests.
static bool is_location(struct test_identity identity, const char *text, size_t length,
                        bool needs_line)
{
    const char *colon = memrchr(text, ':', length);
    char *end = NULL;
    if (colon && strtol(colon + 1, &end, 10) == identity.line && end == text + length)
        return path_ends_with(identity.file, text, (size_t)(colon - text));
    return !needs_line && path_ends_with(identity.file, text, length);
}

static enum fit fit_of(struct test_identity identity, const char *wanted)
{
    const char *rest = strstr(wanted, " > ");
    if (is_location(identity, wanted, strlen(wanted), true))
        return FITS_WHOLE;
    if (rest && is_location(identity, wanted, (size_t)(rest - wanted), false))
        return fit_of_name(identity.name, rest + strlen(" > "));
    return fit_of_name(identity.name, wanted);
}

// The summary gives the line at which a test failed, so that names it too.
static bool failed_at(const struct run *run, struct test_identity identity, const char *wanted)
{
    ARRAY_EACH (failure, &run->failures) {
        struct test_identity location = {.file = failure->file, .line = failure->line};
        if (is_location(location, wanted, strlen(wanted), true) &&
            test_name_has_failure(identity, failure))
            return true;
    }
    return false;
}

static size_t distance_to(struct test_identity identity, const char *wanted)
{
    const char *colon = strrchr(wanted, ':');
    if (colon && path_ends_with(identity.file, wanted, (size_t)(colon - wanted)))
        return (size_t)labs(strtol(colon + 1, NULL, 10) - identity.line);
    size_t whole = pattern_distance(identity.name, wanted),
           own = pattern_distance(title_of(identity.name), wanted);
    return OTHER_FILE_DISTANCE + (whole < own ? whole : own);
}

static candidate_list gather(const struct run *run, const struct test_log *log)
{
    candidate_list list = {0};
    json_t *names = json_object();
    ARRAY_EACH (test, &log->tests) {
        json_object_set_new_nocheck(names, test->name, json_true());
        ARRAY_PUSH(&list,
                   (struct candidate){
                       .identity = {.name = test->name, .file = test->file, .line = test->line},
                       .failed = test->status == TEST_FAILED || test->status == TEST_FLAKY,
                   });
    }
    ARRAY_EACH (failure, &run->failures)
        if (*failure->test && !json_object_get(names, failure->test))
            ARRAY_PUSH(&list, (struct candidate){.identity = {.name = failure->test,
                                                              .file = failure->test_file,
                                                              .line = failure->test_line},
                                                 .failed = true});
    json_decref(names);
    return list;
}

static int compare_identities(struct test_identity a, struct test_identity b)
{
    return strcmp(a.name, b.name) ?: strcmp(a.file, b.file) ?: a.line - b.line;
}

static int best_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->fit != b->fit)
        return (int)b->fit - (int)a->fit;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    if (a->failed != b->failed)
        return b->failed - a->failed;
    return compare_identities(a->identity, b->identity);
}

// Keeps each of the candidates that fit best once, with those that failed first.
static void keep_best(candidate_list *list)
{
    qsort(list->items, list->count, sizeof *list->items, best_first);
    size_t kept = 1;
    for (size_t i = 1; i < list->count && list->items[i].fit == list->items->fit; i++)
        if (compare_identities(list->items[i].identity, list->items[kept - 1].identity) != 0)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

// Adds the candidates to the error, each written as --test takes it.
static bool fail_with_list(const struct run *run, const candidate_list *list, struct error *error)
{
    for (size_t i = 0; i < list->count && i < NAMES_LISTED; i++) {
        struct test_identity identity = list->items[i].identity;
        char *location = describe_file_and_line(run, identity.file, identity.line);
        fail_as(error, ERROR_INVALID, "%s\n  %s%s%.*s", error->text, location,
                *location ? " > " : "", (int)strcspn(identity.name, "\n"), identity.name);
        free(location);
    }
    if (list->count > NAMES_LISTED)
        fail_as(error, ERROR_INVALID, "%s\n`reprise tests` lists them all", error->text);
    return false;
}

bool test_name_choose(const struct run *run, const struct test_log *log, const char *wanted,
                      struct test_identity *chosen, struct error *error)
{
    candidate_list list = gather(run, log);
    if (!list.count)
        return fail_as(error, ERROR_INVALID,
                       "no test is called \"%.200s\": no runner that reprise knows ran any",
                       wanted);
    bool any_fits = false;
    ARRAY_EACH (each, &list) {
        each->fit = fit_of(each->identity, wanted);
        if (each->failed && failed_at(run, each->identity, wanted))
            each->fit = FITS_WHOLE;
        any_fits |= each->fit != FITS_NOT;
    }
    for (size_t i = 0; !any_fits && i < list.count; i++)
        list.items[i].distance = distance_to(list.items[i].identity, wanted);
    keep_best(&list);
    *chosen = list.items->identity;
    bool is_clear = any_fits && (list.count == 1 || (list.items->failed && !list.items[1].failed));
    if (!any_fits)
        fail_as(error, ERROR_INVALID, "no test is called \"%.200s\"; the nearest are:", wanted);
    else if (!is_clear)
        fail_as(error, ERROR_INVALID, "%zu tests fit \"%.200s\"; name one of them:", list.count,
                wanted);
    if (!is_clear)
        fail_with_list(run, &list, error);
    free(list.items);
    return is_clear;
}
