// Gathers a flow inside a replay process, and sends it. replayer/flow/format.h says what it holds.
//
// Call flow_log_start(), add to the tables in any order, and call flow_log_send(). Each function
// that adds gives the new item's index. None of them calls the runtime, makes an event or uses
// `malloc`, and an item never moves.
#pragma once

#include "replayer/flow/format.h"

#include <stdbool.h>
#include <stddef.h>

void flow_log_start(void);

// Once a table is nearly full, the caller must stop tracing. What is added after that gets index 0.
bool flow_log_is_full(void);
uint32_t flow_log_count(void); // of the operations, which is the index of the next

// An operation's inputs are added right after it. An input that is 0 is left out.
uint32_t flow_log_operation(struct flow_operation operation);
void flow_log_input(enum flow_role role, uint32_t operation);

// Lets the caller read an operation, or fill in a value that is known only later.
struct flow_operation *flow_log_at(uint32_t operation);

// Starts a stretch at the next operation, unless the last one is just like it.
void flow_log_stretch(struct flow_stretch stretch);

// A function's sites are added right after it, which sets `first_site`, `site_count` and
// `function`.
uint32_t flow_log_function(struct flow_function function);
uint32_t flow_log_site(struct flow_site site);

uint32_t flow_log_object(struct flow_object object);
struct flow_object *flow_log_object_at(uint32_t object);

// The same bytes always give the same index. They end at their first NUL, if they have one.
uint32_t flow_log_text(const char *bytes, size_t size);
const char *flow_log_text_at(uint32_t text);

void flow_log_send(struct flow_goal goal);
