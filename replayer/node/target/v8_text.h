// Reads and edits V8's messages as text. They pass through to DevTools otherwise untouched, since
// jansson would reject or respell some, and a deep stack makes one too long to parse at each step.
//
// V8 writes no spaces, and escapes the quotes in a string. So a quoted name with a colon after it
// is always a key. All texts that these functions give are to be freed.
#pragma once

#include "store/recording.h"

#include <jansson.h>

// The value of the first member of that name, at any depth, for the caller to release; or NULL.
json_t *v8_text_member(const char *message, const char *name);

// Says that every frame of a Debugger.paused can be restarted.
char *v8_text_allow_restarts(const char *event);

// Adds a parameter to the end of an event.
char *v8_text_add_parameter(const char *event, const char *name, const json_t *value);

// Whether two Debugger.paused have the same frames, with the same ids for their objects.
bool v8_text_has_same_frames(const char *event, const char *other);

char *v8_text_set_timestamp(const char *event, double milliseconds);

// The first puts `prefix` before each objectId. The second replaces each by `prefix` and its index.
char *v8_text_prefix_objects(const char *message, const char *prefix);
char *v8_text_number_objects(const char *message, const char *prefix);

// Adds each objectId to the list.
void v8_text_list_objects(const char *message, text_list *ids);
