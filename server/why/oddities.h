// Recognises the usual causes of flaky tests among the visits of a slice.
#pragma once

#include "server/why/inquiry.h"

// Each comment says what the oddity's visit and its `other` operation are.
enum oddity_kind {
    ODDITY_NONE,
    ODDITY_LEAKED_STATE,  // a write by another test
    ODDITY_STALE_READ,    // a read; a write by another task before the value was used
    ODDITY_OUT_OF_ORDER,  // a write; one that was begun later and made earlier
    ODDITY_SWALLOWED,     // a throw or a rejection; its catch
    ODDITY_UNFINISHED,    // a call that had not come to its write; the read that missed that
    ODDITY_UNCALLED,      // the making of a function that had not run; a read that missed its write
    ODDITY_SKIPPED_WRITE, // a branch; the read that found nothing
    ODDITY_CHANGED_IN_PLACE, // a built-in method that changed its caller's caller's object
    ODDITY_CLOCK,
    ODDITY_RANDOM,
    ODDITY_OUTSIDE,
    ODDITY_KINDS,
};

struct oddity {
    enum oddity_kind kind;
    uint32_t visit, other;
    float weight; // how often such a thing is the cause, where an ordinary line has 1 at most
};

typedef ARRAY(struct oddity) oddity_list;

oddity_list oddities_find(struct inquiry *inquiry);

const char *oddity_name(enum oddity_kind kind); // as JSON has it
