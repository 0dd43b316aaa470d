// The library's index: an SQLite database with a row for each recording and each of its failures.
// An index that one release wrote opens in all later ones. Rows go in and come out as JSON, in the
// shape that docs/library.md gives. A change is on the disk when its function returns.
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

struct index;

// Chooses recordings. A text that is NULL matches every one.
struct index_filter {
    const char *id, *project;
    const char *commit;         // a prefix of the commit
    const char *test, *failure; // substrings of one failure's test and of its message
    const char *status;         // "passed" or "failed"
    int64_t before;             // only recordings with a lower number; or 0
    int limit, failures;        // how many recordings, and how many failures of each
};

// Creates the index, or upgrades it to this release's version.
struct index *index_open(const char *path, struct error *error);
void index_close(struct index *index);

bool index_add(struct index *index, json_t *recording, struct error *error);
bool index_remove(struct index *index, const char *id, struct error *error);

// Takes `searched`, `trouble`, `failureCount` and `failures` from the findings.
bool index_set_findings(struct index *index, int64_t number, json_t *findings, struct error *error);

// The rest return an array of rows, which the caller releases.

// The newest recordings come first. Within each, the failures that match come first.
json_t *index_list(struct index *index, const struct index_filter *filter, struct error *error);

json_t *index_projects(struct index *index, struct error *error); // name, count and size
json_t *index_pushed_before(struct index *index, int64_t ms, int limit, struct error *error);
json_t *index_next_unsearched(struct index *index, int64_t after, struct error *error);

// Finds the recording with the same content, project and commit, if any, and gives it this one's
// time of push.
json_t *index_renew_duplicate(struct index *index, json_t *recording, struct error *error);

static inline const char *text_at(const json_t *row, const char *key)
{
    return json_string_value(json_object_get(row, key));
}

static inline int64_t integer_at(const json_t *row, const char *key)
{
    return json_integer_value(json_object_get(row, key));
}
