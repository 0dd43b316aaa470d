// Finds where an expression, a statement or a TypeScript type ends, without parsing it. Each
// function takes its first token, and gives the one after its last.
#pragma once

#include "replayer/node/names/tokens.h"

// A text that is made to be slow uses up the steps. Everything then ends at once.
struct skimmer {
    const struct tokens *tokens;
    int64_t steps_left;
};

// An expression ends at a comma too. `is_before_colon` says that it is in the middle of a `?:`.
int extent_of_expression(struct skimmer *skimmer, int first, bool is_before_colon);
int extent_of_statement(struct skimmer *skimmer, int first);
int extent_of_type(struct skimmer *skimmer, int first);

// Gives `first` itself if no `<…>` begins there.
int extent_of_type_parameters(struct skimmer *skimmer, int first);

// Whether the token is a `?` that waits for a colon, rather than the mark of something optional.
bool token_begins_choice(const struct tokens *tokens, int index);

// Whether the end of the line before the token stands for a semicolon.
bool token_follows_statement(const struct tokens *tokens, int index);
