// The parts of answers that have the same shape for every runtime.
#pragma once

#include "replayer/timeline/point.h"

#include <jansson.h>
#include <stdint.h>

// Gives {function, url, line}.
json_t *answer_frame(const char *function, const char *url, int line);

// Adds a variable to a frame's `locals`. Inner scopes come first, so a name that it has is kept.
void answer_add_local(json_t *locals, const char *name, const char *preview);

// Gives {name, process, thread}.
json_t *answer_thread(const char *name, int process, int thread);

// Gives {cause, text, point}, and frees `text`. Without a point, that member is null.
json_t *answer_ending(const char *cause, char *text, struct point point);

json_t *answer_point(struct point point);

// Sorts an array of objects by a number that each has, with the largest first. Those with the same
// number are sorted by `tie_breaker`, which names a string.
void answer_rank(json_t *rows, const char *number, const char *tie_breaker);

// Objects and their bytes, by the name of their class. It starts zeroed.
struct class_counts {
    struct class_count *by_name;
};

void class_counts_add(struct class_counts *counts, const char *name, uint64_t objects,
                      uint64_t bytes);

// Makes the counts so far negative, so that later ones add up to the growth since then.
void class_counts_negate(struct class_counts *counts);

// Gives [{name, count, bytes}], with the most bytes first, and empties `counts`.
json_t *class_counts_finish(struct class_counts *counts);
