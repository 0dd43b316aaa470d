// Reads a watched value as each block begins, or at each position, and notes when it changes. In
// the interpreter it is also read between any two writes, since the second may undo the first.
#include "recorder/syscalls/clocks.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/identity.h"
#include "replayer/node/agent/listings.h"
#include "replayer/node/agent/watch_targets.h"

static struct lookup lookup;
static v8_handle objects[SOUGHT_OBJECTS];
static struct kept_value kept;
static uint64_t last_block; // 0 unless a value is being watched
static struct moment change, after, up_to;
static bool wants_first, is_thorough;
static bool has_changed; // since the last look()

static bool is_foreign; // see `struct tracked_change`

static void forget_addresses(void)
{
    static const uint64_t zero = 0;
    lookup.sentinels[0] = (struct sentinel){&zero, 1};
    lookup.sentinel_count = 1;
    lookup.table = 0;
}

static void finish(void)
{
    if (change.block)
        respond_with((struct message){.type = RESPONSE_CHANGE,
                                      .change = {.tick = change.block, .index = change.index}},
                     NULL, 0);
    respond_and_exit(RESPONSE_STOPPED);
}

static void begin_watching(void)
{
    identity_stop();
    if (is_thorough)
        optimizers_forbid(HOLD_FOR_WATCH);
}

static void read_value(void)
{
    if (objects[KEY])
        lookup.key = value_of(*objects[KEY]);
    has_changed |= keep_value(&kept, look_up(&lookup));
}

static void look(struct moment moment)
{
    if (!lookup.holder) {
        if (!identity_take(objects))
            return;
        lookup.holder = objects[HOLDER];
        interrupt(debugged, begin_watching);
    }
    read_value();
    bool counts = has_changed && is_before(after, moment);
    has_changed = false;
    if (!counts)
        return;
    change = moment;
    if (wants_first)
        finish();
}

static bool is_stale(void)
{
    for (int i = 0; i < lookup.sentinel_count; i++)
        if (*lookup.sentinels[i].address != lookup.sentinels[i].content)
            return true;
    return has_changed;
}

static void before_write(void)
{
    if (!lookup.holder || !is_stale())
        return;
    outside_enter();
    read_value();
    outside_leave();
}

__attribute__((noinline)) static void finish_block(struct moment moment)
{
    outside_enter();
    look(moment);
    outside_leave();
    if (current_block() + 1 >= last_block)
        finish();
}

static void after_block(v8_object closure, bool begins_call)
{
    if (!is_stale() && current_block() + 1 != last_block)
        return;
    struct moment before = change;
    finish_block((struct moment){current_block(), END_OF_TIME});
    if (!same_moment(before, change))
        is_foreign = begins_call || !OUTSIDE(statements_own_function(closure));
}

// What changed after a block's last position shows at the next block's first.
static void after_walked_block(v8_object closure, bool begins_call)
{
    (void)closure, (void)begins_call;
    if (current_block() + 1 == last_block)
        finish_block((struct moment){last_block, 0});
}

void watch_at(struct moment moment, enum position_kind kind)
{
    (void)kind;
    if (last_block && is_stale())
        look(moment);
    if (last_block && !is_before(moment, up_to))
        finish();
}

struct tracked_change watch_take_change(struct moment now)
{
    struct moment before = change;
    if (last_block && is_stale())
        look(now);
    if (!change.block)
        return (struct tracked_change){0};
    struct tracked_change taken = {.block = change.block,
                                   .is_foreign = is_foreign && same_moment(before, change),
                                   .value = look_up(&lookup)};
    change = (struct moment){0};
    return taken;
}

void watch_positions(void)
{
    visit_positions(watch_at, NULL, 0);
    if (last_block)
        observe_blocks(after_walked_block);
}

void watch_blocks(void)
{
    if (last_block)
        observe_blocks(after_block);
}

static int64_t simulated_reading;

// This clock advances only when it is read, so that V8 behaves alike in each fork.
static int64_t read_simulated_clock(void)
{
    enum { STEP_NS = 50000 };
    return simulated_reading += STEP_NS;
}

void track_target(const struct watch_target *target, uint64_t until, int64_t clock)
{
    simulated_reading = clock;
    engine_clock = read_simulated_clock;
    lookup = lookup_for(target);
    if (lookup.key.kind == VALUE_OBJECT && lookup.key.content)
        objects[KEY] = v8_global(debugged, &lookup.key.content);
    identity_start(target->objects);
    last_block = until;
    if (!last_block)
        return;
    after = target->after;
    up_to = target->up_to;
    wants_first = target->wants_first;
    is_thorough = target->is_thorough;
    after_collection = forget_addresses;
    forget_addresses();
    look((struct moment){0});
    if (lookup.holder && is_thorough)
        optimizers_forbid(HOLD_FOR_WATCH);
    observe_writes(before_write);
    observe_blocks(after_block);
}
