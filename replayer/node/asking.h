// What only V8 can tell about source text.
#pragma once

#include "replayer/node/scripts.h"

// `ask` takes the parameters, and gives the result or NULL. That lasts until it is called again.
struct asker {
    const json_t *(*ask)(void *context, const char *method, json_t *params);
    void *context;
};

struct stopover {
    struct spot generated, original;
};

typedef ARRAY(struct stopover) stopover_list;

// Where V8 can pause in one line of a source, in generated order.
stopover_list stopovers_in(struct asker asker, struct source source, int line);

// The first at or after a spot, which may be on a later line.
bool find_stopover(struct asker asker, struct source source, struct spot wanted,
                   struct stopover *chosen);

// To be freed; or NULL. The Runtime domain must be on.
char *syntax_error_of(struct asker asker, const char *code);
