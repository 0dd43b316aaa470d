// Checks each report of a replay process, before any handler sees it. So a handler may rely on a
// report's size, on the NULs that the table promises, and on its enumerations being in range. What
// depends on earlier reports, such as an index or a count, is still the handler's to check.
#pragma once

#include "replayer/process/protocol.h"

// Whether the type is known, and the size and numbers fit it. No data need have been read.
bool report_header_is_sound(struct message response);

// The same for the whole report.
bool report_is_sound(struct message response, const void *data);
