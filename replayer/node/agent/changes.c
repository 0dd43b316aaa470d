// Looks at a value at each position in the user's code. If it has changed, the writer is the last
// position of the call that has run since, which is not always the last position of all: a callee
// may have returned, or an `await` may have ended.
#include "recorder/syscalls/map.h"
#include "replayer/node/agent/listings.h"
#include "replayer/node/agent/previews.h"

#include <stdlib.h>

// This fills a local while it is out of scope, so that the same value again counts as a change.
enum { STALE = 0x3ec01de8 };

// What is the same at each visit of a position. To find that out takes ten times as long as a
// visit.
struct site {
    struct position position;
    struct caller location;
    v8_object shared_info;
    uint64_t collections; // as of which that address holds
};

// A call of the user's, as of its last position.
struct activation {
    v8_handle base;
    struct listed_change last;
};

struct suspension {
    v8_handle generator;
    struct listed_change last;
    struct suspension *next; // with the same hash
};

NODE_FUNCTION(int, identity_hash, v8_handle);

static struct change_listing listing;
static bool is_in_anchors_block;

static struct map sites, suspensions;
static uint64_t collections = 1;
static void (*earlier_after_collection)(void);

static struct activation *calls; // the innermost comes last
static size_t call_count, room;
static bool has_thrown; // since the last position, so some of the calls may be gone

static struct {
    v8_handle base, generator; // of the call that has it
    struct exact_function function;
    struct kept_value kept;
    bool is_in_scope, has_begun;
} local;

static void note_collection(void)
{
    collections++;
    if (earlier_after_collection)
        earlier_after_collection();
}

static const struct site *site_of(struct call_frame call, enum position_kind kind)
{
    uintptr_t key =
        (*call.shared_info << 16 ^ (uintptr_t)instruction_of(call)) * 2 + (kind != POSITION_PLAIN);
    struct site *site = map_get(&sites, key);
    if (site && site->collections == collections && site->shared_info == *call.shared_info)
        return site;
    if (!site) {
        site = malloc(sizeof *site);
        if (!site)
            abort();
        map_put(&sites, key, site);
    }
    *site = (struct site){
        .position.kind = kind, .shared_info = *call.shared_info, .collections = collections};
    describe_position(&site->position);
    site->location = caller_at(call, false);
    return site;
}

static void report(struct listed_change change, struct value value)
{
    bool is_present = value.kind == VALUE_BITS ||
                      (value.kind == VALUE_OBJECT && is_programs_value(value.content));
    struct response_data response;
    response_begin(&response, &change, sizeof change);
    if (is_present)
        write_preview(response.out, handle_of(value), DETAIL_LINE);
    else
        fprintf(response.out, "%s%c", value.kind == VALUE_COMPUTED ? "[Getter]" : "", 0);
    response_send(&response, RESPONSE_LISTED_CHANGE);
}

// The calls

static bool is_leaving(const struct activation *call)
{
    return call->last.hit.kind == POSITION_RETURN || call->last.hit.kind == POSITION_SUSPEND;
}

static bool find_base(struct call_frame call, void *base)
{
    if (frame_pointer(call) != calls[call_count - 1].base)
        return frame_pointer(call) < calls[call_count - 1].base;
    *(bool *)base =
        same_function(id_of_function(call.shared_info), calls[call_count - 1].last.hit.function);
    return false;
}

static void drop_unwound_calls(void)
{
    for (bool is_live = false; call_count && !is_live; call_count -= !is_live)
        each_frame(find_base, &is_live);
    has_thrown = false;
}

static struct suspension *suspension_of(v8_object generator, bool makes_one)
{
    v8_handle handle = v8_local(debugged, generator);
    uintptr_t hash = (uintptr_t)identity_hash(handle) + 1;
    for (struct suspension *each = map_get(&suspensions, hash); each; each = each->next)
        if (*each->generator == *handle)
            return each;
    struct suspension *made = makes_one ? calloc(1, sizeof *made) : NULL;
    if (made) {
        made->generator = v8_global(debugged, handle);
        made->next = map_take(&suspensions, hash);
        map_put(&suspensions, hash, made);
    }
    return made;
}

static void forget_suspension(v8_object generator)
{
    v8_handle handle = v8_local(debugged, generator);
    uintptr_t hash = (uintptr_t)identity_hash(handle) + 1;
    struct suspension *list = map_take(&suspensions, hash), **link = &list;
    while (*link && *(*link)->generator != *handle)
        link = &(*link)->next;
    struct suspension *found = *link;
    if (found) {
        *link = found->next;
        v8_dispose_global(found->generator);
        free(found);
    }
    if (list)
        map_put(&suspensions, hash, list);
}

static struct activation *enter(struct call_frame frame)
{
    v8_handle base = frame_pointer(frame);
    while (call_count && calls[call_count - 1].base < base)
        call_count--;
    if (call_count && calls[call_count - 1].base == base)
        return &calls[call_count - 1];
    if (call_count == room)
        calls = realloc(calls, (room = 2 * room + 1) * sizeof *calls);
    if (!calls)
        abort();
    calls[call_count] = (struct activation){.base = base};
    return &calls[call_count++];
}

static void note_position(struct call_frame frame, const struct site *site)
{
    struct activation *call = enter(frame);
    bool is_same = same_function(call->last.hit.function, site->position.function);
    uint32_t depth = is_same ? call->last.hit.depth : stack_depth();
    call->last = (struct listed_change){.how = CHANGED_AFTER_HIT,
                                        .location = site->location,
                                        .event_offset = event_offset_of(current_block()),
                                        .hit = site->position};
    call->last.hit.moment.block = current_block();
    call->last.hit.depth = depth;
    v8_object generator = is_leaving(call) ? generator_in(frame) : 0;
    if (generator && call->last.hit.kind == POSITION_RETURN) {
        forget_suspension(generator);
    } else if (generator) {
        struct suspension *suspension = suspension_of(generator, true);
        if (!suspension)
            abort();
        suspension->last = call->last;
    }
    call_count -= is_leaving(call);
}

// Who has written

// Gives the position at which the top frame was suspended, if it has just been resumed.
static bool find_resumption(struct call_frame frame, struct listed_change *change)
{
    v8_object generator = generator_in(frame);
    if (!generator || !has_been_suspended(generator) ||
        (call_count && calls[call_count - 1].base <= frame_pointer(frame)))
        return false;
    const struct suspension *suspension = suspension_of(generator, false);
    *change = suspension ? suspension->last
                         : (struct listed_change){.how = CHANGED_BEFORE_HIT,
                                                  .hit = hit_here(POSITION_PLAIN)};
    return true;
}

static struct listed_change find_writer(struct call_frame frame, struct tracked_change tracked,
                                        enum position_kind kind)
{
    struct listed_change change;
    if (has_thrown && tracked.is_foreign)
        drop_unwound_calls();
    if (!tracked.is_foreign && kind != POSITION_THROW && find_resumption(frame, &change))
        return change;
    if (call_count)
        return calls[call_count - 1].last;
    if (tracked.is_foreign || kind == POSITION_THROW)
        return (struct listed_change){.how = CHANGED_IN_BLOCK, .hit.moment.block = tracked.block};
    return (struct listed_change){.how = CHANGED_BEFORE_HIT, .hit = hit_here(kind)};
}

// A local

static bool has_local(struct call_frame frame)
{
    if (!is_exact_function(frame.shared_info, local.function))
        return false;
    return local.generator ? generator_in(frame) == *local.generator
                           : frame_pointer(frame) == local.base;
}

// A parameter lies above the frame, and has its first value from the call.
static void look_at_local(struct call_frame frame, const struct site *site)
{
    v8_handle slot = frame_pointer(frame) + listing.local.offset;
    bool was_in_scope = local.is_in_scope;
    local.is_in_scope = site->position.statement >= listing.local.start &&
                        site->position.statement < listing.local.end;
    if (keep_value(&local.kept, value_of(*slot)) && local.has_begun &&
        (local.is_in_scope || was_in_scope) && *slot != smi_of(STALE))
        report(find_writer(frame, (struct tracked_change){0}, POSITION_PLAIN), value_of(*slot));
    if (was_in_scope && !local.is_in_scope) {
        *slot = smi_of(STALE);
        keep_value(&local.kept, value_of(*slot));
    }
    note_position(frame, site);
    if (!local.has_begun && listing.local.offset > 0 && call_count)
        report(calls[call_count - 1].last, value_of(*slot));
    local.has_begun = true;
}

static bool choose_call(struct call_frame frame, void *context)
{
    (void)context;
    v8_object generator = generator_in(frame);
    local.function = exact_function_of(frame.shared_info);
    local.base = frame_pointer(frame);
    local.generator = generator ? v8_global(debugged, &generator) : NULL;
    look_at_local(frame, site_of(frame, POSITION_PLAIN));
    return false;
}

// The walk

struct visit {
    struct moment moment;
    enum position_kind kind;
    bool is_anchor;
};

static bool visit_top(struct call_frame frame, void *context)
{
    const struct visit *visit = context;
    if (listing.local.offset) {
        if (has_local(frame))
            look_at_local(frame, site_of(frame, visit->kind == POSITION_THROW ? POSITION_PLAIN
                                                                              : visit->kind));
        return false;
    }
    const struct site *site = visit->kind == POSITION_THROW ? NULL : site_of(frame, visit->kind);
    bool is_users = site && site->position.owner == OWNER_USER;
    if (!is_users && !visit->is_anchor)
        return false;
    struct tracked_change tracked = watch_take_change(visit->moment);
    if (tracked.block) {
        // The value may move while its writer is described.
        v8_handle value = handle_of(tracked.value);
        struct listed_change writer = find_writer(frame, tracked, visit->kind);
        report(writer, tracked.value.kind == VALUE_OBJECT ? value_of(*value) : tracked.value);
    }
    if (has_thrown)
        drop_unwound_calls();
    if (is_users)
        note_position(frame, site);
    return false;
}

static void visit_position(struct moment moment, enum position_kind kind)
{
    struct visit visit = {.moment = moment,
                          .kind = kind,
                          .is_anchor = is_in_anchors_block && same_moment(moment, listing.anchor)};
    {
        HANDLE_SCOPE(debugged);
        if (kind != POSITION_THROW || visit.is_anchor)
            each_frame(visit_top, &visit);
    }
    has_thrown |= kind == POSITION_THROW;
    if (visit.is_anchor)
        park();
}

void changes_list(const struct change_listing *wanted)
{
    if (after_collection != note_collection) {
        earlier_after_collection = after_collection;
        after_collection = note_collection;
    }
    listing = *wanted;
    is_in_anchors_block = current_block() == listing.anchor.block;
    if (listing.local.offset && !local.base)
        each_frame(choose_call, NULL);
    if (listing.anchor.index == END_OF_TIME)
        park();
    run_exact(listing.until);
    if (is_in_anchors_block)
        visit_positions(visit_position, NULL, 0);
    else if (listing.local.offset)
        visit_positions(visit_position, &local.function, 1);
    else
        visit_user_positions(visit_position);
}
