// A draft is a failure as it can be read from the recording alone, before a replay has found its
// point.
#pragma once

#include "replayer/run/tests.h"
#include "store/reader.h"

struct draft {
    struct failure failure;
    mark_pointers errors; // none for the ending of a process
    uint64_t event;       // it happened near this one; or UINT64_MAX
    int urgency;          // a higher one comes first, whenever it happened
    bool may_guess;       // it is an exit status, and no known runner ran there or below
    bool was_retried;     // the same command was run again, and passed
    bool is_doubtful;     // it may not be a cause at all, so it is shown as a guess
};

typedef ARRAY(struct draft) draft_list;

// Hangs are listed first, and the most urgent of them first of all. A process that only waits may
// be waiting for another, so it is less urgent.
enum {
    URGENCY_HANDLED = -1, // an error that the program went on from comes last of all
    URGENCY_WAITS_FOR_CHILD = 1,
    URGENCY_IDLE,
    URGENCY_DIED_BELOW_HANG,
    URGENCY_LOST_CHILD,
    URGENCY_IN_TEST,
    URGENCY_BUSY,
};

// Makes a draft of everything that may be a failure.
bool drafts_make(struct reader *reader, const struct test_log *log, draft_list *drafts,
                 struct error *error);
void draft_free(struct draft *draft);

// Drops the drafts that only follow from another, or that a test provoked. It is in causes.c.
void drafts_keep_causes(const struct run *run, const struct test_log *log, draft_list *drafts);
void drafts_sort(draft_list *drafts);
