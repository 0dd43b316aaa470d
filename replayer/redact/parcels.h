// A *parcel* is a stretch of compressed bytes in a run: one that a replay saw the program unpack,
// or a gzip member or a zip entry that lies in what it read.
#pragma once

#include "base/hash_map.h"
#include "replayer/redact/packing.h"
#include "replayer/redact/scrubber.h"
#include "replayer/redact/swaps.h"

// A parcel that is nested deeper than this is overwritten. So is the rest of one that unpacks to
// more than LARGEST_UNPACKED.
enum { DEEPEST_PARCEL = 4 };

struct parcel {
    struct packed packed;
    uint64_t hash;
    int process, depth;
    bool may_hold_secrets; // sure ones or suspects
    bool is_own;           // the program packed it itself
    bool is_replaced;      // the last parcels_add_swaps() changed it
    bool is_overwritten;   // it could not be compressed again, and was filled in
};

// A parcel that lies inside another comes after it in the list. The struct starts zeroed.
struct parcels {
    ARRAY(struct parcel) list;
    struct hash_map indexes; // each parcel's index in `list`, by its hash
    size_t size;             // the total of their packed bytes
};

// Takes over the bytes, and returns the parcel's index. A parcel that is known keeps its index.
size_t parcels_add(struct parcels *parcels, int process, struct packed packed);

// Adds the gzip members and zip entries that lie in those bytes.
void parcels_find(struct parcels *parcels, int process, const uint8_t *data, size_t size);

// Visits the text of each parcel from the index `first` on, and adds and visits those inside them.
typedef void parcel_visitor(void *context, const uint8_t *text, size_t size);
bool parcels_open(struct parcels *parcels, size_t first, parcel_visitor *visit, void *context,
                  struct error *error);

// Adds a swap for each parcel whose text the scrubber or another swap changes. With `is_survey` it
// looks at every parcel, and otherwise only at those that may hold secrets.
void parcels_add_swaps(struct parcels *parcels, const struct scrubber *scrubber, bool is_survey,
                       struct swaps *swaps);

void parcels_free(struct parcels *parcels);
