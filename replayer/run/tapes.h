// Reads the events of a recording without replaying them.
#pragma once

#include "recorder/syscalls/kinds.h"
#include "store/reader.h"

typedef void event_visitor(void *context, const struct event *event);

// A tape that was made under later rules has no events for these.
bool scan_thread(struct reader *reader, const struct process *process, int thread,
                 event_visitor *visit, void *context, struct error *error);

// Thread by thread, and so not in the order of the run.
bool scan_process(struct reader *reader, const struct process *process, event_visitor *visit,
                  void *context, struct error *error);

// A field by its number, from 0. Past the last it is FIELD_END.
struct field event_field(const struct event *event, int number);

// "" unless that field is a text.
const char *event_text(const struct event *event, int number);
