// A runner's worker ends in the same way whatever its tests did, so only its messages tell. They
// are in JSON, or in V8's serialization, where a quote and the length come before a string.
#include "recorder/agent/recording.h"

static bool holds(const struct iovec *piece, size_t size, const char *const spellings[static 4])
{
    for (int i = 0; i < 4; i++)
        if (memmem(piece->iov_base, size, spellings[i], strlen(spellings[i])))
            return true;
    return false;
}

void overhear_verdicts(const struct iovec *pieces, size_t size)
{
    static const char *const pass[] = {"\"pass\"", "\"passed\"", "\"\4pass", "\"\6passed"};
    static const char *const fail[] = {"\"fail\"", "\"failed\"", "\"\4fail", "\"\6failed"};
    for (; size && !ring->told_of_failure; pieces++) {
        size_t part = pieces->iov_len < size ? pieces->iov_len : size;
        ring->told_of_failure = holds(pieces, part, fail);
        ring->told_of_pass = ring->told_of_pass || holds(pieces, part, pass);
        size -= part;
    }
}
