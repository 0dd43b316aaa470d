// Finds the instructions of a method that the user did not write.
#include "replayer/jvm/agent/flow/code.h"

#include "recorder/jvm/agent/bytecodes.h"

static bool is_tick(const struct instruction *instruction)
{
    return strcmp(instruction->owner, "L" TICKS_CLASS ";") == 0;
}

static bool is_empty_constructor(const struct instruction *call)
{
    return *call->member == '<' && (strcmp(call->owner, "Ljava/lang/Object;") == 0 ||
                                    strcmp(call->owner, "Ljava/lang/Record;") == 0);
}

static void hide(struct instruction *first, const struct instruction *last)
{
    for (; first <= last; first++)
        first->is_hidden = true;
}

// Nothing in these throws or runs other code, except for a tick.
static void hide_and_skip(struct instruction *first, const struct instruction *last)
{
    hide(first, last);
    for (; first <= last; first++)
        first->has_breakpoint = is_tick(first) || first->action == ACTION_BRANCH;
}

// A plain loop tests `i < 4096 << 10` before its tick (recorder/jvm/agent/tick_sites.c).
static void hide_tick(const struct code *code, struct instruction *tick, const uint8_t *bytes)
{
    enum { TEST_LENGTH = 5 };
    static const uint8_t limit[] = {JVM_OPC_sipush,   16, 0, JVM_OPC_bipush, 10, JVM_OPC_ishl,
                                    JVM_OPC_if_icmplt};
    bool has_test = tick - code->instructions >= TEST_LENGTH &&
                    tick->index - tick[1 - TEST_LENGTH].index >= (int)sizeof limit &&
                    memcmp(bytes + tick[1 - TEST_LENGTH].index, limit, sizeof limit) == 0;
    hide_and_skip(has_test ? tick - TEST_LENGTH : tick, tick);
}

// JaCoCo's code in front gets its array from a constant or a call, and stores it. Each probe is
// `probes[n] = true`.
static void hide_probes(const struct code *code, struct instruction *source)
{
    struct instruction *end = code->instructions + code->count, *store = source;
    while (store < end && store->action != ACTION_STORE)
        store++;
    if (store == end)
        return;
    hide(source, store);
    for (struct instruction *at = store; at < end; at++) {
        if (at->action != ACTION_LOAD || at->slot != store->slot)
            continue;
        struct instruction *first = at;
        while (at + 1 < end && at->opcode != JVM_OPC_bastore)
            at++;
        hide_and_skip(first, at);
    }
}

// Mockito's code in front asks whether the object is a mock.
static void hide_front(const struct code *code)
{
    jlocation first_line = INT32_MAX;
    for (int i = 0; i < code->info->line_count; i++)
        if (code->info->lines[i].start_location < first_line)
            first_line = code->info->lines[i].start_location;
    for (int i = 0; i < code->count && code->instructions[i].index < first_line; i++)
        code->instructions[i].is_hidden = true;
}

// Mockito's code at the end is `if (answer != null) result = answer.call()`, and a return.
static void hide_answer(const struct code *code)
{
    for (struct instruction *at = code->instructions + code->count - 1; at > code->instructions + 2;
         at--) {
        if (strcmp(at->owner, "Ljava/util/concurrent/Callable;") != 0 ||
            at[-2].opcode != JVM_OPC_ifnull)
            continue;
        at->answers_for_mock = true;
        const struct instruction *end = code_instruction_at(code, at[-2].target);
        if (end)
            hide(at - 3, end - 1);
        return;
    }
}

void insertions_hide(struct code *code, const uint8_t *bytes)
{
    bool has_probes = false;
    for (struct instruction *at = code->instructions; at < code->instructions + code->count; at++) {
        if (is_tick(at)) {
            hide_tick(code, at, bytes);
        } else if (!has_probes && is_for_coverage(at->member)) {
            hide_probes(code, at);
            has_probes = true;
        } else if (strstr(at->owner, "/MockMethodDispatcher;")) {
            hide_front(code);
            if (*code->info->name != '<')
                hide_answer(code);
        } else if (is_empty_constructor(at) && at > code->instructions &&
                   at[-1].action == ACTION_LOAD) {
            hide_and_skip(at, at);
        }
    }
}
