// Words the summary of a chain. Each text is to be freed.
#pragma once

#include "server/why/suspects.h"

// Gives a sentence on the suspect, as the likeliest cause.
char *summary_of_cause(struct inquiry *inquiry, const struct suspect *cause,
                       const struct spectrum *spectrum);

// Says why the trail of the subject's own value ends early, or gives NULL if it does not.
char *summary_of_loss(struct inquiry *inquiry);
