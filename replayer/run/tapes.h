// Reads the events of a recording without replaying them.
#pragma once

#include "recorder/syscalls/kinds.h"
#include "store/reader.h"

typedef void event_visitor(void *context, const struct event *event);

// Visits each event of a thread. A tape under rules that this reprise does not know counts as
// empty.
bool tapes_scan_thread(struct reader *reader, const struct process *process, int thread,
                       event_visitor *visit, void *context, struct error *error);

// Visits the threads one after another, so the events are not in the order of the run.
bool tapes_scan_process(struct reader *reader, const struct process *process, event_visitor *visit,
                        void *context, struct error *error);

// Gives a field by its number, from 0. Past the last field it gives FIELD_END.
struct field event_field(const struct event *event, int number);

// Gives "" unless that field is a text.
const char *event_text(const struct event *event, int number);

// Gives the address of a connect, a bind or a getsockname as a text to be freed, which may be "".
char *event_address(const struct event *event);
