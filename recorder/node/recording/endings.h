// Notes where a thread of Node was when a signal, a fault or a full heap came.
#pragma once

// Starts to watch signals, and to answer the launcher's ENDING_REQUEST.
void endings_begin(void);
