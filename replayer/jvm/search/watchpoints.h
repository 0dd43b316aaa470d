// A field or a variable that an expression named at one point, whose changes can be looked for.
#pragma once

#include "replayer/jvm/search/moves.h"

struct jvm_subject {
    struct jvm_point anchor;
    struct jvm_query frame;
    char *expression;
    key_list keys;
    struct sighting here; // the frame, as it was at the anchor

    // For a field that each object has: those of its changes that are in the right object.
    bool has_owner;
    uint64_t from, until; // events
    point_list changes;
};

// `viewer` is at the anchor. The subject is to be closed even if this fails.
bool subject_open(struct jvm_subject *target, struct replica *copy, struct jvm_point anchor,
                  struct jvm_query frame, const char *expression, struct error *error);
void subject_close(struct jvm_subject *target);

bool subject_is_variable(const struct jvm_subject *target);

// False too if that could not be found out, and then `error` is not left empty.
bool subject_changes_at(struct history *history, struct jvm_subject *target,
                        const struct sighting *sighting, struct error *error);
