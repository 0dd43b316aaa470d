// Failures as the recording alone tells of them, before any has a point.
#pragma once

#include "replayer/run/tests.h"
#include "store/reader.h"

struct draft {
    struct failure failure;
    mark_pointers errors; // none for the ending of a process
    uint64_t event;       // near which it happened, or UINT64_MAX if that is not known
    int urgency;          // a higher one comes first, whenever it happened
    bool may_guess;       // it is a status, and no runner has told of tests there or below
    bool was_retried;     // the same command was run again, and passed
    bool is_doubtful;     // it may not be a cause at all, so it is shown as a guess
};

typedef ARRAY(struct draft) draft_list;

// A hang comes first. A process that only waits may well be waiting for one that is more urgent.
enum {
    URGENCY_WAITS_FOR_CHILD = 1,
    URGENCY_IDLE,
    URGENCY_DIED_BELOW_HANG,
    URGENCY_LOST_CHILD,
    URGENCY_IN_TEST,
    URGENCY_BUSY,
};

// drafts.c: all that may be a failure.
bool drafts_make(struct reader *reader, const struct test_log *log, draft_list *drafts,
                 struct error *error);
void draft_free(struct draft *draft);

// causes.c: drops those that only follow from another, or that a test provoked.
void drafts_keep_causes(const struct run *run, const struct test_log *log, draft_list *drafts);
void drafts_sort(draft_list *drafts);
