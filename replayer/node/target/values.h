// What values.c, stacks.c, variables.c and evaluation.c share. V8 describes each value as a *remote
// object*, which is JSON.
#pragma once

#include "replayer/node/target/target.h"

// Gives out a reference that stands for `meaning`, which it takes. That is a JSON object of these:
//
//     object   the remote object that is opened
//     heir     of a prototype: the remote object that its getters are called on
//     frame    of a local scope: the index of its frame, whose `this` is listed with it
//     getter   the id of a function to call on `object`, with the `name` of its property
value_reference node_add_reference(struct node_target *node, json_t *meaning);

// The value of a remote object, which can be opened if it is an object. `heir` may be NULL.
struct value node_value(struct node_target *node, const json_t *object, const json_t *heir);

// The length of an array or a typed array, or else -1.
int64_t node_array_length(const json_t *object);

// V8's `CallFrame`, or NULL.
const json_t *node_call_frame(struct node_target *node, size_t index, struct error *error);

// Fails with ERROR_INVALID, to say what an evaluation has thrown.
void node_fail_with_thrown(struct node_target *node, const json_t *thrown, struct error *error);

// Makes sure that the present has an inspection process.
bool node_prepare_inspection(struct node_target *node, bool opens_console, struct error *error);
