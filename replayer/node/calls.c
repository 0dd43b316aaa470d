// Follows every call of one function until one of them comes to a known position, and then tells
// that call's story. Calls that can be suspended are told apart by their generator objects.
#include "recorder/boundary/map.h"
#include "replayer/node/debugger.h"
#include "replayer/node/values.h"

#include <stdlib.h>

// Stands in a variable while it is out of scope, so that setting it to the same again shows.
enum { STALE = 0x3ec01de8 };

struct call_record {
    struct biography biography;
    struct kept_value local;
    bool in_scope, returned, unstarted;
    v8_handle generator;
    struct call_record *next; // with the same hash
};

NODE_FUNCTION(int, identity_hash, v8_handle);

static struct pursuit pursuit;
static struct call_record plain_call; // the one at the anchor's depth
static struct map suspendable_calls;
static bool entered; // a call has begun since the last position

static void notice_entry(v8_object closure, bool begins_call)
{
    if (begins_call &&
        same_function(id_of_function(field_of(closure, layout.function_shared)), pursuit.function))
        entered = true;
}

static struct call_record *record_for(v8_handle generator)
{
    uintptr_t hash = (uintptr_t)identity_hash(generator) + 1;
    struct call_record *first = map_get(&suspendable_calls, hash);
    for (struct call_record *record = first; record; record = record->next)
        if (*record->generator == *generator)
            return record;
    struct call_record *record = calloc(1, sizeof *record);
    if (!record)
        abort();
    record->generator = v8_global(debugged, generator);
    record->next = map_take(&suspendable_calls, hash);
    map_put(&suspendable_calls, hash, record);
    return record;
}

static void watch_local(struct call_record *record, const struct position *position, v8_handle slot)
{
    bool was_in_scope = record->in_scope, known = record->local.value.kind != VALUE_UNBORN;
    record->in_scope =
        position->statement >= pursuit.local.start && position->statement < pursuit.local.end;
    if (was_in_scope && !record->in_scope)
        *slot = smi_of(STALE);
    if (keep_value(&record->local, value_of(*slot)) && known && *slot != smi_of(STALE))
        record->biography.change = *position;
}

static bool visit_top(struct call_frame call, void *context)
{
    const struct position *position = context;
    if (!same_function(id_of_function(call.shared_info), pursuit.function))
        return false;
    bool begins = entered;
    entered = false;
    v8_object generator = generator_in(call);
    if (!generator && position->depth != pursuit.anchor.depth)
        return false;
    struct call_record *record =
        generator ? record_for(v8_local(debugged, generator)) : &plain_call;
    if (begins || record->returned) {
        keep_value(&record->local, (struct value){VALUE_UNBORN});
        record->biography = (struct biography){0};
        record->in_scope = false;
        record->unstarted = true;
    }
    if (record->unstarted && position->kind != POSITION_SUSPEND) { // as a generator first is
        record->biography.first = *position;
        record->unstarted = false;
    }
    record->returned = position->kind == POSITION_RETURN;
    if (pursuit.local.offset && position->kind != POSITION_THROW)
        watch_local(record, position, frame_pointer(call) + pursuit.local.offset);
    if (is_sighting_of(&pursuit.anchor, position) &&
        same_moment(pursuit.anchor.moment, position->moment)) {
        report(REPORT_BIOGRAPHY, 0, 0, &record->biography, sizeof record->biography);
        report_and_exit(REPORT_STOPPED);
    }
    if (position->kind == POSITION_SUSPEND)
        record->biography.suspension = *position;
    return false;
}

static void visit(struct moment moment, enum position_kind kind)
{
    (void)moment;
    HANDLE_SCOPE(debugged);
    struct position position = sighting_here(kind);
    each_frame(visit_top, &position);
}

void follow_call(const struct pursuit *wanted)
{
    pursuit = *wanted;
    observe_blocks(notice_entry);
    visit_positions(visit, &pursuit.function, 1);
    run_until(pursuit.anchor.moment.block + 1);
}
