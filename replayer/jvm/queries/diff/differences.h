// Describes a parting as one of the `differences` that docs/questions.md lists.
#pragma once

#include "replayer/jvm/queries/diff/partings.h"

struct diff_side {
    const struct query_scope *scope;
    const struct process *process;
    struct history *history;
    struct path_range range;
};

struct comparison {
    struct diff_side sides[SIDES];
    struct path paths[SIDES];
    struct buffer files; // the user's, each followed by a NUL
    const char *since;
};

// differences.c replays to the parting in each run. It gives NULL on failure.
json_t *difference_describe(const struct comparison *comparison, const struct parting *parting,
                            struct error *error);

// mentions.c keeps to what the code near a parting can have used, which is what its source names.
// This gives the text of the files that the failing run's thread was in, up to that step.
struct buffer mentions_read_sources(const struct comparison *comparison, size_t step);
bool mentions_word(const struct buffer *sources, const char *word);

// The JDK reads clocks for its own ends. This says whether the sources may have asked for the date,
// or else for the steady clock, which also seeds Random.
bool mentions_clock(const struct buffer *sources, bool is_date);

// Adds {what, passing, failing} for each variable of the environment and each system property that
// differs, and whose name is a string in the sources.
bool mentions_add_settings(const struct comparison *comparison, const struct buffer *sources,
                           json_t *inputs, struct error *error);
