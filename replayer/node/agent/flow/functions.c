// Knows each function that runs, and lists the sites of those that are traced.
#include "recorder/syscalls/map.h"
#include "replayer/node/agent/flow/state.h"
#include "replayer/node/point_parts.h"

#include <stdlib.h>
#include <string.h>

enum { RECENT_FUNCTIONS = 4096 };

NODE_FUNCTION(int, function_script, v8_handle);
NODE_FUNCTION(v8_object, bytecode_of, v8_handle, struct isolate *);
NODE_FUNCTION(void, source_positions_begin, struct source_positions *, const void *, size_t, int,
              int);
NODE_FUNCTION(void, source_positions_advance, struct source_positions *);
NODE_FUNCTION(struct text_location, script_location, v8_handle, int);
NODE_FUNCTION(v8_handle, script_name, v8_handle);

// These functions of Node's read what a native one has left in a buffer, which would lose the
// trail.
static const struct {
    const char *script, *name;
    enum flow_source source;
} sources[] = {
    {.script = "node:internal/perf/utils", .name = "now", .source = SOURCE_CLOCK},
    {.script = "node:internal/process/per_thread", .name = "hrtime", .source = SOURCE_CLOCK},
    {.script = "node:internal/crypto/random", .name = "randomBytes", .source = SOURCE_RANDOM},
    {.script = "node:internal/crypto/random", .name = "randomFill", .source = SOURCE_RANDOM},
    {.script = "node:internal/crypto/random", .name = "randomInt", .source = SOURCE_RANDOM},
    {.script = "node:internal/crypto/random", .name = "randomUUID", .source = SOURCE_RANDOM},
    {.script = "node:internal/crypto/random", .name = "getRandomValues", .source = SOURCE_RANDOM},
    {.script = "node:internal/perf/performance", .name = "now", .source = SOURCE_CLOCK},
};

static struct map functions; // lists, by script and start

// This cache is indexed by a few bits of a function's address.
static struct recent {
    v8_object shared_info;
    struct traced_function *function;
} recent[RECENT_FUNCTIONS];

bool functions_prepare(void)
{
    return bytecode_of && source_positions_begin && source_positions_advance;
}

void functions_forget_addresses(void)
{
    memset(recent, 0, sizeof recent);
}

static const char *url_of(v8_object shared_info)
{
    v8_object script = script_of_function(shared_info);
    v8_handle file = script_name(&script);
    return file && is_string(*file) ? flow_log_text_at(text_of_string(*file)) : "";
}

static enum flow_source source_of(v8_object shared_info, const char *url)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (!strcmp(url, sources[i].script) &&
            !strncmp(flow_log_text_at(text_of_function(shared_info)), sources[i].name,
                     strlen(sources[i].name)))
            return sources[i].source;
    return SOURCE_NONE;
}

static struct traced_function *find_function(v8_object closure, v8_object shared_info)
{
    HANDLE_SCOPE(debugged);
    int script = function_script(&closure);
    struct function_id id = id_of_function(&shared_info);
    uintptr_t hash = (uintptr_t)(script + 1) << 32 | (uint32_t)(id.start + 1);
    struct traced_function *function = map_get(&functions, hash);
    uint32_t kind = exact_function_of(&shared_info).kind;
    while (function && !(same_function(function->id, id) && function->kind == kind))
        function = function->next;
    if (function)
        return function;
    const char *url = script > 0 ? url_of(shared_info) : "";
    function = flow_allocate(sizeof *function);
    *function = (struct traced_function){.next = map_take(&functions, hash),
                                         .id = id,
                                         .script = script,
                                         .kind = kind,
                                         .is_users = statements_own_function(closure),
                                         .is_runtimes = !strncmp(url, "node:", strlen("node:")),
                                         .source = source_of(shared_info, url)};
    map_put(&functions, hash, function);
    return function;
}

struct traced_function *function_of(v8_object closure)
{
    v8_object shared_info = *field_of(closure, layout.function_shared);
    struct recent *entry = &recent[shared_info / WORD % RECENT_FUNCTIONS];
    if (entry->shared_info != shared_info)
        *entry = (struct recent){.shared_info = shared_info,
                                 .function = find_function(closure, shared_info)};
    return entry->function;
}

void functions_take_up(void)
{
    for (size_t i = 0; i < functions.capacity; i++) {
        for (struct traced_function *each = functions.slots[i].value; each; each = each->next) {
            each->drops += each->is_dropped;
            each->is_dropped = false;
            each->steps = 0;
        }
    }
}

static void read_instructions(struct traced_function *function, v8_object code)
{
    static struct instruction *scratch;
    static uint32_t room;
    const uint8_t *bytes = (const uint8_t *)field_of(code, layout.bytecode_start);
    uint32_t size = length_of(code);
    if (size > room) {
        free(scratch);
        room = 2 * size;
        scratch = malloc(room * sizeof *scratch);
    }
    if (!scratch)
        abort();
    function->index_at = flow_allocate(size * sizeof *function->index_at);
    for (uint32_t offset = 0; offset < size; function->count++) {
        size_t end = offset + bytecodes_decode(bytes + offset, &scratch[function->count]);
        scratch[function->count].offset = offset;
        while (offset < end)
            function->index_at[offset++] = function->count;
    }
    // Whatever looks ahead finds two that do nothing after the last.
    function->instructions = flow_allocate((function->count + 2) * sizeof *scratch);
    memcpy(function->instructions, scratch, function->count * sizeof *scratch);
}

static void use_slot(struct traced_function *function, int32_t slot)
{
    function->lowest_slot = slot < function->lowest_slot ? slot : function->lowest_slot;
    function->highest_slot = slot > function->highest_slot ? slot : function->highest_slot;
    function->uses_receiver |= slot == RECEIVER_SLOT;
}

// A function's temporaries come after all its named locals. Gives the first that is surely one.
static int32_t measure_frame(struct traced_function *function)
{
    int32_t temporary = INT32_MIN;
    function->highest_slot = RECEIVER_SLOT + function->parameter_count;
    for (uint32_t i = 0; i < function->count; i++) {
        const struct instruction *at = &function->instructions[i];
        for (unsigned input = 0; input < input_count(at); input++)
            use_slot(function, input_slot(at, input));
        for (int out = 0; out < at->out_count; out++)
            use_slot(function, at->out - out);
        bool saves_scope = at->action == DO_PUSH_SCOPE ||
                           (at->action == DO_STORE && *at->registers == CONTEXT_SLOT);
        int32_t slot = saves_scope                                      ? at->out
                       : at->list_count > 1 && at->action != DO_SUSPEND ? at->list
                                                                        : INT32_MIN;
        temporary = slot > temporary && slot < 0 ? slot : temporary;
        function->gathers |= at->action == DO_GATHER || at->traits & IS_REST;
        function->is_async |= at->action == DO_RESOLVE || at->action == DO_REJECT;
    }
    return temporary;
}

// A switch's table is among the constants, with a hole for each case that it lacks.
static void find_target(const struct traced_function *function, struct instruction *at,
                        v8_object constants)
{
    int32_t distance = at->traits & IS_BACKWARD ? -*at->numbers : *at->numbers;
    if (at->action == DO_SWITCH) {
        distance = 0;
        for (int32_t i = 0; i < (at->is_hidden ? 1 : at->numbers[1]); i++) {
            v8_object entry = *item_of(constants, (size_t)*at->numbers + (size_t)i);
            distance = is_smi(entry) && smi_value(entry) > distance ? smi_value(entry) : distance;
        }
    } else if (strstr(at->bytecode, "Constant")) {
        distance = smi_value(*item_of(constants, (size_t)*at->numbers));
    }
    at->target = function->index_at[(int64_t)at->offset + at->has_prefix + distance];
}

// V8 tests how a generator was resumed, whether a `finally` has an exception to pass on, and
// whether an iterator has a `return` to call.
static bool is_made_up(const struct instruction *at)
{
    if (at->action == DO_SWITCH)
        return at->offset && !strcmp(at[-1].bytecode, "GeneratorGetResumeMode");
    if (at->offset && at[-1].action == DO_GET && at[1].action == DO_STORE &&
        !strcmp(at->bytecode, "JumpIfUndefinedOrNull"))
        return !strcmp(flow_log_text_at(at[-1].name), "return");
    return at[1].action == DO_LOAD && at[2].traits & IS_RETHROW;
}

static void link_instructions(struct traced_function *function, v8_object constants)
{
    int32_t temporary = measure_frame(function);
    uint32_t hidden_until = 0;
    for (uint32_t i = 0; i < function->count; i++) {
        struct instruction *at = &function->instructions[i];
        at->assigns = function->is_users && at->action == DO_STORE && at->out > temporary &&
                      *at->registers != FUNCTION_SLOT;
        if (at->traits & IS_NAMED)
            at->name = name_of_key(describe_value(*item_of(constants, (size_t)*at->numbers)));
        bool tests = at->action == DO_BRANCH || at->action == DO_SWITCH;
        at->is_hidden = tests ? is_made_up(at) : i < hidden_until || at->traits & IS_RETHROW;
        if (at->action >= DO_JUMP && at->action <= DO_SWITCH)
            find_target(function, at, constants);
        if (at->is_hidden && at->action == DO_SWITCH)
            hidden_until = at->target;
    }
}

// V8's BreakIterator, in src/debug/debug.cc, stops at these.
static bool can_pause_at(const struct instruction *at)
{
    bool calls = at->action == DO_CALL && !at->name;
    return at->is_statement || calls || at->action == DO_RETURN || at->action == DO_SUSPEND;
}

static struct flow_site describe_site(const struct traced_function *function, uint32_t first_site,
                                      const struct instruction *at)
{
    switch ((enum action)at->action) {
    case DO_JUMP:
    case DO_BRANCH:
    case DO_SWITCH:
        return (struct flow_site){.kind = at->action == DO_JUMP || at->is_hidden ? SITE_JUMP
                                                                                 : SITE_BRANCH,
                                  .target = first_site + at->target};
    case DO_RETURN:
    case DO_THROW:
        return (struct flow_site){.kind = at->is_hidden ? SITE_PLAIN : SITE_EXIT};
    case DO_STORE:
        return (struct flow_site){.kind = at->assigns ? SITE_ASSIGN : SITE_PLAIN,
                                  .target = (uint32_t)(at->out - function->lowest_slot)};
    case DO_SET:
    case DO_DELETE:
    case DO_SET_SLOT:
    case DO_SET_CELL:
        return (struct flow_site){.kind = SITE_WRITE, .target = at->name};
    case DO_CALL:
        return (struct flow_site){.kind = SITE_CALL};
    default:
        return (struct flow_site){.kind = SITE_PLAIN};
    }
}

// The debugger has made V8 keep every function's source positions, and find its script's lines.
static void log_sites(struct traced_function *function, v8_object shared_info, v8_object code)
{
    static uint32_t next_site = 1;
    HANDLE_SCOPE(debugged);
    v8_object table = *field_of(code, layout.bytecode_positions),
              script = script_of_function(shared_info);
    struct source_positions positions = {.index = -1};
    if (!is_smi(table) && table != *v8_undefined(debugged) && table != v8_thrown(debugged))
        source_positions_begin(&positions, item_of(table, 0), length_of(table), 0, 0);
    struct text_location place = {0};
    if (function->is_users)
        place = script_location(&script, function->id.start);
    struct text_location statement = place;
    function->first_site = next_site;
    for (uint32_t i = 0; i < function->count; i++) {
        struct instruction *at = &function->instructions[i];
        bool has_place = false;
        for (; positions.index >= 0 && positions.instruction <= (int)at->offset;
             source_positions_advance(&positions)) {
            if (function->is_users)
                place = script_location(&script, (int)positions.offset_after - 1);
            has_place = true;
            if (layout.has_unbreakable_positions && !positions.is_breakable)
                continue;
            at->is_statement |= positions.is_statement;
            at->is_position = can_pause_at(at);
        }
        statement = at->is_statement ? place : statement;
        struct text_location own = at->assigns && !has_place ? statement : place;
        struct flow_site site = describe_site(function, next_site, at);
        at->line = site.line = own.line;
        site.column = own.column;
        at->loose_hash = at->is_position ? loose_hash_of(function->id, (int32_t)at->offset) : 0;
        flow_log_site(site);
    }
    next_site += function->count;
}

void function_decode(struct traced_function *function, v8_object closure)
{
    v8_object shared_info = *field_of(closure, layout.function_shared);
    v8_object code = bytecode_of(&shared_info, debugged);
    v8_object constants = *field_of(code, layout.bytecode_constants);
    // The count includes the receiver.
    function->parameter_count =
        *(uint16_t *)field_of(shared_info, layout.shared_parameter_count) - 1;
    read_instructions(function, code);
    link_instructions(function, constants);
    if (function->is_users)
        scopes_name_writes(function, closure, constants);
    flow_log_function((struct flow_function){.name = text_of_function(shared_info),
                                             .script = function->script,
                                             .is_users = function->is_users});
    log_sites(function, shared_info, code);
}
