// Lists the changes of a value in one thread. Nearly all come with their positions, and the few
// others are searched for afterwards.
#include "replayer/queries/changes.h"

#include "replayer/node/queries/queries.h"
#include "replayer/node/search/listings.h"
#include "replayer/process/responses.h"

struct unplaced {
    uint64_t number; // among all changes, from 0
    struct listed_change reported;
};

struct listing {
    struct target *target;
    struct change_list *changes;
    ARRAY(struct unplaced) unplaced;
    bool is_present; // the last change has left a value
};

static void set_location(const struct listing *listing, struct change *change,
                         struct caller location)
{
    json_t *frame = js_frame_json("", js_original(&listing->target->scripts, location.script,
                                                  location.line, location.column));
    free(change->url);
    change->url = copy_text(string_member(frame, "url"));
    change->line = int_member(frame, "line");
    json_decref(frame);
}

// The list keeps only the last changes, so it is the earliest of these that may go.
static void add_unplaced(struct listing *listing, struct listed_change reported)
{
    struct unplaced *items = listing->unplaced.items;
    if (listing->unplaced.count == 2 * (size_t)MOST_CHANGES) {
        memcpy(items, items + MOST_CHANGES, MOST_CHANGES * sizeof *items);
        listing->unplaced.count = MOST_CHANGES;
    }
    uint64_t number = listing->changes->dropped + listing->changes->list.count;
    ARRAY_PUSH(&listing->unplaced, (struct unplaced){.number = number, .reported = reported});
}

// A variable or a property is at first absent, which is no change.
static void take_change(void *context, struct message response, const void *data)
{
    struct listing *listing = context;
    if (response.type != RESPONSE_LISTED_CHANGE)
        return;
    struct listed_change reported = RESPONSE_HEAD(struct listed_change, data);
    const char *text = (const char *)data + sizeof reported;
    struct change_list *changes = listing->changes;
    if (!*text && !listing->is_present)
        return;
    listing->is_present = *text;
    struct change change = {.point =
                                node_point(listing->target->process->id, listing->target->thread,
                                           reported.event_offset, &reported.hit),
                            .attempt = reported.event_offset.attempt,
                            .text = copy_text(*text ? text : "(absent)")};
    set_location(listing, &change, reported.location);
    if (reported.how != CHANGED_AFTER_HIT)
        add_unplaced(listing, reported);
    change_list_add(changes, change);
}

static bool place_changes(const struct listing *listing, struct error *error)
{
    struct change_list *changes = listing->changes;
    change_list_trim(changes);
    ARRAY_EACH (each, &listing->unplaced) {
        if (each->number < changes->dropped)
            continue;
        struct placed_change placed;
        if (!cursor_place_change(node_target(listing->target)->cursor, &each->reported, &placed,
                                 error))
            return false;
        struct change *change = &changes->list.items[each->number - changes->dropped];
        change->point = placed.point;
        change->is_guess = !placed.is_users;
        set_location(listing, change, placed.location);
    }
    return true;
}

bool node_query_changes(const struct query_scope *scope, struct target *target,
                        const struct change_options *options, struct error *error)
{
    struct watch *watch =
        node_open_watch(target, target->present->point, options->frame, options->expression, error);
    if (!watch)
        return false;
    scope->debugger->catch_up(target);
    struct listing listing = {.target = target, .changes = options->changes};
    struct observer observer = {.handle = take_change, .context = &listing};
    bool fine =
        cursor_list_changes(node_target(target)->cursor, &watch->watchpoint, observer, error) &&
        place_changes(&listing, error);
    free(listing.unplaced.items);
    node_close_watch(watch);
    return fine;
}
