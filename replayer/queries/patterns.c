#include "replayer/queries/patterns.h"

#include "base/memory.h"
#include "base/urls.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MATCHES_SHOWN = 5, LONGEST_NAME = 255, LIBRARY_PENALTY = 3 };

static const char libraries[] = "node_modules/";

static char *path_of(const char *url)
{
    char *path = url_to_path(url, NULL);
    return path ? path : copy_text(url);
}

static bool is_match(const char *text, const char *pattern)
{
    return !strcmp(text, pattern) || fnmatch(pattern, text, 0) == 0;
}

// Gives the path from the name of its package on, or NULL if it is not in a library.
static const char *package_in(const char *path)
{
    const char *package = NULL;
    for (const char *at = strstr(path, libraries); at; at = strstr(package, libraries))
        package = at + strlen(libraries);
    return package;
}

static bool ends_in_match(const char *path, const char *pattern)
{
    for (const char *at = path; at && *at; at = strchr(at + 1, '/'))
        if (is_match(at, pattern) || (*at == '/' && is_match(at + 1, pattern)))
            return true;
    return false;
}

bool pattern_matches_url(const char *pattern, const char *url)
{
    char *path = path_of(url);
    const char *package = package_in(path);
    while (!strncmp(pattern, "./", strlen("./")) || !strncmp(pattern, "../", strlen("../")))
        pattern = strchr(pattern, '/') + 1;
    bool matches = !strcmp(url, pattern) || is_match(package ? package : path, pattern);
    if (!matches && (!package || strstr(pattern, libraries)))
        matches = ends_in_match(path, pattern);
    free(path);
    return *url && matches;
}

size_t pattern_distance(const char *a, const char *b)
{
    size_t row[LONGEST_NAME + 1], width = strnlen(b, LONGEST_NAME);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < LONGEST_NAME; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t change =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
            size_t gap = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = change < gap ? change : gap;
        }
    }
    return row[width];
}

struct candidate {
    size_t distance;
    char *path;
};

static int by_distance(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->distance != b->distance ? (a->distance > b->distance ? 1 : -1)
                                      : strcmp(a->path, b->path);
}

// The user's own files are listed even if they are far, since there may be only a few.
static char *list_nearest(const char *pattern, json_t *urls)
{
    ARRAY(struct candidate) candidates = {0};
    struct buffer list = {0};
    const char *url;
    json_t *unused;
    json_object_foreach (urls, url, unused) {
        char *path = path_of(url);
        size_t distance = pattern_distance(basename(path), basename(pattern));
        bool is_users = *path == '/' && !strstr(path, libraries);
        if (is_users || !distance)
            ARRAY_PUSH(&candidates,
                       (struct candidate){.distance = is_users ? distance : LIBRARY_PENALTY,
                                          .path = path});
        else
            free(path);
    }
    if (candidates.count)
        qsort(candidates.items, candidates.count, sizeof *candidates.items, by_distance);
    buffer_append(&list, "", 0);
    ARRAY_EACH (candidate, &candidates) {
        if (candidate < candidates.items + MATCHES_SHOWN) {
            buffer_append(&list, "\n  ", strlen("\n  "));
            buffer_append(&list, candidate->path, strlen(candidate->path));
        }
        free(candidate->path);
    }
    free(candidates.items);
    return (char *)list.data;
}

// Lists the files of libraries that the pattern would match if it had their package.
static char *list_in_libraries(const char *pattern, json_t *urls)
{
    struct buffer list = {0};
    size_t count = 0;
    const char *url;
    json_t *unused;
    buffer_append(&list, "", 0);
    json_object_foreach (urls, url, unused) {
        char *path = path_of(url);
        const char *package = package_in(path);
        if (package && ends_in_match(package, pattern) && count++ < MATCHES_SHOWN) {
            buffer_append(&list, "\n  ", strlen("\n  "));
            buffer_append(&list, package, strlen(package));
        }
        free(path);
    }
    return (char *)list.data;
}

bool pattern_fail_unmatched(const char *pattern, json_t *urls, const char *where,
                            struct error *error)
{
    char *packaged = list_in_libraries(pattern, urls);
    char *nearest = list_nearest(pattern, urls);
    if (*packaged)
        fail_as(error, ERROR_INVALID,
                "no script of yours called %s ran%s; name a library's with its package:%s", pattern,
                where, packaged);
    else
        fail_as(error, ERROR_INVALID, "no script called %s ran%s%s%s", pattern, where,
                *nearest ? "; the nearest are:" : "", nearest);
    free(nearest);
    free(packaged);
    return false;
}
