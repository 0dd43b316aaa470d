// Finds the variables that functions share. Each is a slot of a context, or else a module's cell,
// which counts as a scope with one variable, so that its importers and its exporter agree.
#include "replayer/node/agent/flow/state.h"

#include <stdlib.h>

NODE_FUNCTION(int, first_context_slot, v8_handle);
NODE_FUNCTION(int, first_context_name, v8_handle);
NODE_FUNCTION(int, module_variable_count, v8_handle);
NODE_FUNCTION(void, module_variable, v8_handle, int, v8_handle, int *, void *, void *, void *);
NODE_FUNCTION(v8_object, module_cell, v8_handle, int);

bool scopes_prepare(void)
{
    return first_context_slot && first_context_name && module_variable_count && module_variable;
}

// Gives 0 for a slot that is no local, such as that of a function's own name.
static uint32_t name_of_slot(v8_object info, int32_t slot)
{
    int32_t count = smi_value(*field_of(info, SCOPE_INFO_LOCAL_COUNT));
    int32_t local = slot - first_context_slot(&info);
    v8_handle names = field_of(info, SCOPE_INFO_FIRST_ITEM) + first_context_name(&info);
    if (local < 0 || local >= count)
        return 0;
    if (count < HASHED_LOCALS)
        return text_of_string(names[local]);
    v8_handle entry = item_of(*names, FIRST_HASHED_LOCAL);
    for (int left = smi_value(*item_of(*names, TABLE_CAPACITY)); left--;
         entry += HASHED_LOCAL_WORDS)
        if (is_string(entry[0]) && entry[1] == smi_of(local))
            return text_of_string(entry[0]);
    return 0;
}

static uint32_t name_of_cell(v8_object info, int32_t cell)
{
    for (int i = 0; i < module_variable_count(&info); i++) {
        v8_object name;
        int index;
        module_variable(&info, i, &name, &index, NULL, NULL, NULL);
        if (index == cell)
            return text_of_string(name);
    }
    return 0;
}

struct member scopes_slot(v8_object context, int32_t slot)
{
    return (struct member){.object = object_id(context),
                           .name = name_of_slot(*item_of(context, CONTEXT_SCOPE_INFO), slot),
                           .key = (uint64_t)slot};
}

// A cell keeps the first name that it is seen by, which is mostly its exporter's.
struct member scopes_cell(v8_object cell, v8_object context, int32_t index)
{
    uint32_t id = object_id(cell);
    struct traced_object *object = traced_object(id);
    if (!object->name && context)
        object->name = name_of_cell(*item_of(context, CONTEXT_SCOPE_INFO), index);
    return (struct member){.object = id, .name = object->name};
}

// An instruction that uses the current context has no register and no depth.
static int32_t context_slot_of(const struct instruction *at)
{
    return at->register_count ? *at->registers : CONTEXT_SLOT;
}

struct member scopes_member(struct activation *frame)
{
    struct instruction *at = frame->at;
    v8_object context = frame->base[context_slot_of(at)];
    for (int32_t depth = at->numbers[1]; depth; depth--)
        context = *item_of(context, CONTEXT_PREVIOUS);
    if (at->action == DO_GET_CELL || at->action == DO_SET_CELL)
        return scopes_cell(module_cell(item_of(context, CONTEXT_EXTENSION), *at->numbers), context,
                           *at->numbers);
    if (!at->name)
        at->name = scopes_slot(context, *at->numbers).name;
    return (struct member){
        .object = object_id(context), .name = at->name, .key = (uint64_t)*at->numbers};
}

// The context of a `catch` is made with the exception in it.
void scopes_note_made(struct activation *frame, v8_object context)
{
    const struct instruction *at = frame->at;
    if (!at->register_count || at->traits & TAKES_ONE)
        return;
    int32_t slot = first_context_slot(item_of(context, CONTEXT_SCOPE_INFO));
    log_write(frame, scopes_slot(context, slot), register_input(frame, *at->registers));
}

// A scope as it is known before the function runs: one of its own, or else a context around it.
struct known_scope {
    v8_object info, context;
    const struct known_scope *outer;
};

// Gives 0 if the scope is not known.
static v8_object info_at(const struct known_scope *scope, int32_t depth)
{
    for (; scope && !scope->context && depth; depth--)
        scope = scope->outer;
    if (!scope || !scope->context)
        return scope ? scope->info : 0;
    v8_object context = scope->context;
    while (depth--)
        context = *item_of(context, CONTEXT_PREVIOUS);
    return *item_of(context, CONTEXT_SCOPE_INFO);
}

static void name_write(struct instruction *at, const struct known_scope *scope)
{
    v8_object info = info_at(scope, at->numbers[1]);
    if (info)
        at->name = (at->action == DO_SET_CELL ? name_of_cell : name_of_slot)(info, *at->numbers);
}

// This follows the current context through the code. A handler of exceptions gets back the one that
// the last `try` saved, and those nest, so only a function with one scope at all of them is sure.
void scopes_name_writes(struct traced_function *function, v8_object closure, v8_object constants)
{
    struct progress {
        struct known_scope made;
        const struct known_scope *after_jump;
    } *progress = calloc(function->count, sizeof *progress);
    size_t slots = (size_t)(function->highest_slot - function->lowest_slot) + 1;
    const struct known_scope **registers = calloc(slots, sizeof(void *));
    if (!progress || !registers)
        abort();
    const struct known_scope **saved = registers - function->lowest_slot;
    struct known_scope outermost = {
        .context = *field_of(closure, layout.function_shared + CONTEXT_AFTER_SHARED)};
    const struct known_scope *current = &outermost, *made = NULL, *at_try = NULL;
    bool is_reached = true, has_try = false;
    for (uint32_t i = 0; i < function->count; i++) {
        struct instruction *at = &function->instructions[i];
        current = progress[i].after_jump ?: is_reached ? current : at_try;
        if (at->action == DO_MAKE_SCOPE) {
            progress[i].made = (struct known_scope){
                .info = *item_of(constants, (size_t)*at->numbers), .outer = current};
            made = &progress[i].made;
        } else if (at->action == DO_PUSH_SCOPE) {
            saved[at->out] = current;
            current = made;
            made = NULL;
        } else if (at->action == DO_POP_SCOPE) {
            current = saved[*at->registers];
        } else if (at->action == DO_STORE && *at->registers == CONTEXT_SLOT) {
            at_try = !has_try || at_try == current ? current : NULL;
            has_try = true;
            saved[at->out] = current;
        } else if (at->action == DO_SET_SLOT || at->action == DO_SET_CELL) {
            name_write(at, context_slot_of(at) == CONTEXT_SLOT ? current : saved[*at->registers]);
        } else if (at->action >= DO_JUMP && at->action <= DO_SWITCH) {
            progress[at->target].after_jump = current;
        }
        is_reached = at->action != DO_RETURN && at->action != DO_THROW &&
                     (at->action != DO_JUMP || at->accumulator_use & READS_ACCUMULATOR);
    }
    free((void *)registers);
    free(progress);
}
