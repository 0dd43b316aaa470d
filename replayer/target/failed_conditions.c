#include "replayer/target/failed_conditions.h"

#include <stdlib.h>

enum { MOST_KEPT = 1000, LONGEST_REASON = 1000 };

static void hear_failure(void *context, struct message response, const void *data)
{
    struct failed_conditions *failed = context;
    struct failed_condition failure = {.breakpoint = (uint32_t)response.condition.breakpoint,
                                       .stops = response.condition.stops};
    pthread_mutex_lock(&failed->lock);
    bool is_new = failed->list.count < MOST_KEPT;
    ARRAY_EACH (known, &failed->list)
        is_new &= known->breakpoint != failure.breakpoint;
    if (is_new) {
        failure.reason = format_text("%.*s", LONGEST_REASON, (const char *)data);
        ARRAY_PUSH(&failed->list, failure);
    }
    pthread_mutex_unlock(&failed->lock);
}

struct observer failed_conditions_observer(struct failed_conditions *failed)
{
    return (struct observer){.handle = hear_failure, .context = failed};
}

void failed_conditions_drop(struct failed_conditions *failed, uint32_t breakpoint)
{
    pthread_mutex_lock(&failed->lock);
    ARRAY_EACH (failure, &failed->list) {
        if (failure->breakpoint == breakpoint) {
            free(failure->reason);
            ARRAY_REMOVE(&failed->list, failure);
            break;
        }
    }
    pthread_mutex_unlock(&failed->lock);
}

failed_condition_list failed_conditions_take(struct failed_conditions *failed)
{
    pthread_mutex_lock(&failed->lock);
    failed_condition_list list = failed->list;
    failed->list = (failed_condition_list){0};
    pthread_mutex_unlock(&failed->lock);
    return list;
}

void failed_condition_list_free(failed_condition_list *list)
{
    ARRAY_EACH (failure, list)
        free(failure->reason);
    ARRAY_FREE(list);
}
