// Lists the sends of all threads of a process in one replay, which no debugger slows down.
#include "replayer/queries/sends.h"

#include "replayer/node/queries/queries.h"
#include "replayer/replay.h"

struct listing {
    int process;
    send_list sends;
};

static void take_send(void *context, struct message response, const void *data)
{
    struct listing *listing = context;
    if (response.type != RESPONSE_SEND || listing->sends.count == MOST_SENDS)
        return;
    struct send_head head;
    memcpy(&head, data, sizeof head);
    struct send send = {.point = {.process = listing->process,
                                  .thread = head.thread,
                                  .event = head.event,
                                  .part_count = head.part_count ? POINT_MOST_PARTS : 0},
                        .rank = head.rank,
                        .medium = (enum send_medium)head.medium};
    if (head.part_count)
        memcpy(send.point.parts, head.parts, sizeof head.parts);
    ARRAY_PUSH(&listing->sends, send);
}

bool node_query_sends(const struct query_scope *scope, const struct send_options *options,
                      struct error *error)
{
    struct listing listing = {.process = scope->process};
    struct amendment amendment = {.sought = options->sought, .stop = options->until};
    struct observer observer = {.handle = take_send, .context = &listing};
    enum outcome outcome = replay_listing_logs(scope->reader, query_scope_process(scope), amendment,
                                               observer, -1, error);
    bool is_listed = outcome == OUTCOME_ENDED || outcome == OUTCOME_DIVERGED;
    size_t index = is_listed ? options->choose(options->context, &listing.sends) : SIZE_MAX;
    if (index < listing.sends.count)
        *options->chosen =
            (struct chosen_send){.point = listing.sends.items[index].point, .is_inside = true};
    free(listing.sends.items);
    return is_listed;
}
