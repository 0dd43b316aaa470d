// Follows every call of one function until one of them comes to a known position, and then reports
// the history of that call. Calls that can be suspended are told apart by their generator objects.
#include "recorder/syscalls/map.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/values.h"

#include <stdlib.h>

// This value fills a variable while it is out of scope, so that setting it to the same value again
// counts as a change.
enum { STALE = 0x3ec01de8 };

struct call_record {
    struct call_history history;
    struct kept_value local;
    bool in_scope, returned, unstarted;
    struct map trail; // the location of each instruction that it has come to, if that is wanted
    v8_handle generator;
    struct call_record *next; // the next record with the same hash
};

NODE_FUNCTION(int, identity_hash, v8_handle);

static struct call_query query;
static struct call_record plain_call; // the call at the known position's depth
static struct map suspendable_calls;
static const struct call_record *wanted_call; // set once the known position has been reached
static bool entered;                          // a call has begun since the last position

static uint64_t position_count;

// The call that the last position was in, and what is known of its function's instructions.
static struct {
    v8_handle base;
    struct call_record *record;
    v8_object local;
} last;
static struct map scope_by_instruction;
static const bool inside = true, outside = false;

static void report_call_history(void)
{
    respond(RESPONSE_CALL_HISTORY, &wanted_call->history, sizeof wanted_call->history);
}

static void report_trail(const struct map *trail)
{
    for (size_t i = 0; i < trail->capacity; i++) {
        const struct caller *location = trail->slots[i].key ? trail->slots[i].value : NULL;
        if (location)
            respond_with((struct message){.type = RESPONSE_TRAIL,
                                          .caller = {.script = (uint64_t)location->script,
                                                     .line = location->line,
                                                     .column = location->column}},
                         NULL, 0);
    }
    respond_with((struct message){.type = RESPONSE_EFFORT, .index = position_count}, NULL, 0);
}

static void extend_trail(struct map *trail, struct call_frame call)
{
    v8_object instruction = frame_pointer(call)[BYTECODE_OFFSET_SLOT];
    if (map_get(trail, instruction))
        return;
    struct caller *location = malloc(sizeof *location);
    if (!location)
        abort();
    *location = caller_at(call, false);
    map_put(trail, instruction, location);
}

static void notice_entry(v8_object closure, bool begins_call)
{
    if (begins_call && is_exact_function(field_of(closure, layout.function_shared), query.function))
        entered = true;
    if (wanted_call && current_block() + 1 == query.pivot)
        report_call_history();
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

static void note_change(struct call_history *history, const struct position *position)
{
    struct position *entry = history->at_pivot;
    while (entry->moment.block && entry < history->at_pivot + MOST_CHANGES_AT_PIVOT - 1)
        entry++;
    if (position->moment.block < query.pivot)
        history->last_before_pivot = *position;
    else if (position->moment.block == query.pivot)
        *entry = *position;
    else if (!history->first_after_pivot.moment.block)
        history->first_after_pivot = *position;
}

static bool is_history_complete(void)
{
    return !query.local.offset || wanted_call->returned ||
           wanted_call->history.first_after_pivot.moment.block;
}

static void watch_local(struct call_record *record, const struct position *position, v8_handle slot)
{
    bool was_in_scope = record->in_scope, known = record->local.value.kind != VALUE_UNBORN;
    record->in_scope =
        position->statement >= query.local.start && position->statement < query.local.end;
    if (was_in_scope && !record->in_scope)
        *slot = smi_of(STALE);
    if (keep_value(&record->local, value_of(*slot)) && known && *slot != smi_of(STALE)) {
        note_change(&record->history, position);
        if (record == wanted_call && position->moment.block >= query.pivot)
            report_call_history();
    }
}

static bool visit_top(struct call_frame call, void *context)
{
    const struct position *position = context;
    if (!is_exact_function(call.shared_info, query.function))
        return false;
    bool begins = entered;
    entered = false;
    v8_object generator = generator_in(call);
    last.base = frame_pointer(call);
    last.record = NULL;
    if (!generator && position->depth != query.anchor.depth)
        return false;
    struct call_record *record =
        generator ? record_for(v8_local(debugged, generator)) : &plain_call;
    if (begins && record == wanted_call) { // The call has thrown, and this is the next one.
        report_call_history();
        respond_and_exit(RESPONSE_STOPPED);
    }
    if (begins || record->returned) {
        keep_value(&record->local, (struct value){.kind = VALUE_UNBORN});
        record->history = (struct call_history){0};
        map_clear(&record->trail, free);
        record->in_scope = false;
        record->unstarted = true;
    }
    // A generator suspends once before its first statement.
    if (record->unstarted && position->kind != POSITION_SUSPEND) {
        record->history.first = *position;
        record->unstarted = false;
    }
    if (!record->history.earliest.moment.block && position->kind != POSITION_SUSPEND)
        record->history.earliest = *position;
    record->returned = position->kind == POSITION_RETURN;
    if (query.local.offset && position->kind != POSITION_THROW)
        watch_local(record, position, frame_pointer(call) + query.local.offset);
    bool is_known_position = !wanted_call && is_hit_of(&query.anchor, position) &&
                             same_moment(query.anchor.moment, position->moment);
    if (is_known_position)
        wanted_call = record;
    if (query.wants_trail && is_known_position)
        report_trail(&record->trail);
    if (query.wants_trail && position->kind != POSITION_SUSPEND && position->kind != POSITION_THROW)
        extend_trail(&record->trail, call);
    if (is_known_position || (record == wanted_call && is_history_complete()))
        report_call_history();
    if (record == wanted_call && is_history_complete())
        respond_and_exit(RESPONSE_STOPPED);
    if (position->kind == POSITION_SUSPEND)
        record->history.suspension = *position;
    last.record = record;
    last.local = last.base[query.local.offset];
    if (position->kind != POSITION_THROW &&
        !map_get(&scope_by_instruction, last.base[BYTECODE_OFFSET_SLOT]))
        map_put(&scope_by_instruction, last.base[BYTECODE_OFFSET_SLOT],
                (void *)(record->in_scope ? &inside : &outside));
    return false;
}

// Finds out whether a position can be skipped. Describing one takes ten times as long as reaching
// it, and most positions in a loop change nothing.
static bool check_routine(struct call_frame call, void *routine)
{
    v8_handle base = frame_pointer(call);
    const struct call_record *record = last.record;
    if (base != last.base || !is_exact_function(call.shared_info, query.function))
        return false;
    if (!record) { // The call is at another depth.
        *(bool *)routine = true;
        return false;
    }
    const bool *in_scope = map_get(&scope_by_instruction, base[BYTECODE_OFFSET_SLOT]);
    *(bool *)routine =
        in_scope && *in_scope == record->in_scope && !record->unstarted && !record->returned &&
        (!query.wants_trail || map_get(&record->trail, base[BYTECODE_OFFSET_SLOT])) &&
        (!query.local.offset || base[query.local.offset] == last.local) &&
        (!record->generator || *record->generator == generator_in(call));
    return false;
}

static void forget_last(void)
{
    last.base = NULL;
}

static void visit(struct moment moment, enum position_kind kind)
{
    (void)moment;
    HANDLE_SCOPE(debugged);
    bool routine = false;
    position_count++;
    if (kind == POSITION_PLAIN && !entered && !query.elusive && !query.wants_suspension &&
        current_block() != query.anchor.moment.block)
        each_frame(check_routine, &routine);
    if (routine)
        return;
    struct position position = hit_here(kind);
    each_frame(visit_top, &position);
}

void follow_call(const struct call_query *wanted)
{
    query = *wanted;
    after_collection = forget_last;
    observe_blocks(notice_entry);
    visit_positions(visit, &query.function, 1);
    uint64_t last_block = query.anchor.moment.block;
    run_until(query.looks_ahead ? END_OF_TIME
                                : (query.pivot > last_block ? query.pivot : last_block) + 1);
}
