#include "server/why/chain.h"

#include <stdlib.h>

static void free_step(struct chain_step *step)
{
    ARRAY_EACH (other, &step->others) {
        free(other->expression);
        free(other->value);
    }
    ARRAY_FREE(&step->others);
    free(step->url);
    free(step->source);
    free(step->text);
    free(step->value);
}

void chain_free(struct chain *chain)
{
    ARRAY_EACH (step, &chain->steps)
        free_step(step);
    ARRAY_FREE(&chain->steps);
    free(chain->summary);
    free(chain->lost);
    *chain = (struct chain){0};
}
