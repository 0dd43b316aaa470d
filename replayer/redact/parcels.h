// A *parcel* is a stretch of compressed bytes in a run: one that a replay saw the program unpack,
// or a gzip member or a zip entry that lies in what it read.
#pragma once

#include "replayer/redact/packing.h"
#include "replayer/redact/scrubber.h"
#include "replayer/redact/swaps.h"

// A parcel that lies deeper in others is overwritten, as is the rest of one that unpacks to more
// than LARGEST_UNPACKED.
enum { DEEPEST_PARCEL = 4 };

struct parcel {
    struct packed packed;
    uint64_t hash;
    int process, depth;
    bool may_hold_secrets; // of any class
    bool is_own;           // the program packed it itself
    bool is_replaced;      // by the last swaps
    bool is_overwritten;   // since it could not be packed again
};

// Those inside another come after it. It starts zeroed.
struct parcels {
    ARRAY(struct parcel) list;
    struct json_t *indexes; // by hash
    size_t size;            // of their packed bytes
};

// It takes the bytes. Gives the parcel's index, which is an old one if it was there.
size_t parcels_add(struct parcels *parcels, int process, struct packed packed);

// Adds the gzip members and zip entries that lie in those bytes.
void parcels_find(struct parcels *parcels, int process, const uint8_t *data, size_t size);

// Hands over the text of each parcel from the index `first` on, and of those that it finds inside
// them.
typedef void parcel_visitor(void *context, const uint8_t *text, size_t size);
bool parcels_open(struct parcels *parcels, size_t first, parcel_visitor *visit, void *context,
                  struct error *error);

// Adds a swap for each parcel whose text the scrubber or another swap changes. With `is_survey` it
// looks at all, and otherwise only at those which the last survey changed.
void parcels_add_swaps(struct parcels *parcels, const struct scrubber *scrubber, bool is_survey,
                       struct swaps *swaps);

void parcels_free(struct parcels *parcels);
