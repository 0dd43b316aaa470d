#include "replayer/queries/waiting.h"

#include <stdlib.h>

void wait_link_free(struct wait_link *link)
{
    ARRAY_FREE(&link->callers);
    free(link->thread);
    free(link->subject);
    free(link->call);
    free(link->holder);
}

void waiting_free(struct waiting *waiting)
{
    ARRAY_EACH (link, &waiting->links)
        wait_link_free(link);
    ARRAY_FREE(&waiting->links);
    ARRAY_EACH (thread, &waiting->threads)
        free(thread->name);
    ARRAY_FREE(&waiting->threads);
}
