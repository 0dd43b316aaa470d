// Spells a value in the ways that it may have crossed between two programs or threads.
#pragma once

#include "replayer/process/sought.h"

// Each may be NULL.
struct decoded {
    const char *text;           // a part of the data
    const char *member, *value; // the second is plain text
};

struct spellings {
    struct sought sought;
    int first_weak; // a match of this rank or a later one may well be by chance
};

void spellings_make(struct decoded decoded, struct spellings *spellings);
