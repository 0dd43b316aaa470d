// A sparse tick comes before each jump backwards, and at the start of each method whose calls could
// lead back to it. A dense one also comes before each call, and each use of a field, an array's
// element or a monitor.
//
// A call at each turn would slow a plain loop (bytecodes.h) most. So with sparse ticks it counts
// all its turns before it starts, and ticks only in those after the first four million.
#include "recorder/jvm/agent/tick_sites.h"

#include "recorder/jvm/agent/bytecodes.h"
#include "recorder/jvm/agent/insertions.h"

#include <classfile_constants.h>
#include <stdlib.h>
#include <string.h>

enum { CALL_SIZE = 3, PLAIN_LOOP_STACK = 3, LONGEST_NAME = 64 };

struct sites {
    const struct method_code *method;
    struct insertion *insertions;
    size_t count;
    unsigned more_stack;
};

static void append(struct insertion *insertion, const uint8_t *code, size_t size)
{
    memcpy(insertion->code + insertion->size, code, size);
    insertion->size += (uint8_t)size;
}

static void append_call(struct insertion *insertion, unsigned method)
{
    uint8_t call[CALL_SIZE] = {JVM_OPC_invokestatic};
    class_file_set_u2(call + 1, method);
    append(insertion, call, sizeof call);
}

static struct insertion *add_site(struct sites *sites, size_t before)
{
    struct insertion *insertion = &sites->insertions[sites->count++];
    *insertion = (struct insertion){.before = (uint16_t)before};
    return insertion;
}

// Says whether a call cannot lead to the program's code, and touches nothing that changes.
static bool is_inert(const struct constant_pool *pool, struct method_reference callee)
{
    static const char *const classes[] = {
        "java/lang/String", "java/lang/Math",      "java/lang/Integer", "java/lang/Long",
        "java/lang/Double", "java/lang/Character", "java/lang/Boolean", NULL};
    if (class_file_text_is(pool, callee.class, "java/lang/Object"))
        return class_file_text_is(pool, callee.name, "<init>");
    struct class_text type = class_file_text(pool, callee.type);
    for (const char *const *class = classes; *class; class ++)
        if (class_file_text_is(pool, callee.class, *class))
            return !memmem(type.bytes, type.size, "Object;", strlen("Object;"));
    return false;
}

static bool is_live_call(const struct method_code *method, size_t at)
{
    const uint8_t *code = method->code;
    if (code[at] < JVM_OPC_invokevirtual || code[at] > JVM_OPC_invokedynamic)
        return false;
    unsigned callee = bytecode_number(code + at + 1, 2);
    return !is_inert(method->pool, class_file_method(method->pool, callee));
}

static bool has_live_call(const struct method_code *method)
{
    EACH_INSTRUCTION (at, method->code, 0, method->size)
        if (is_live_call(method, at))
            return true;
    return false;
}

static bool is_listed(const struct method_code *method, const char *names)
{
    struct class_text name = class_file_text(method->pool, method->name);
    char word[LONGEST_NAME];
    snprintf(word, sizeof word, " %.*s ", (int)name.size, name.bytes);
    return strstr(names, word);
}

// A loop of the JDK's that has no tick may call one of these for as long as it gives more.
static bool is_source(const struct method_code *method)
{
    return is_listed(method, " hasNext hasMoreElements read ");
}

static bool is_shared_access(uint8_t opcode)
{
    return (opcode >= JVM_OPC_getstatic && opcode <= JVM_OPC_putfield) ||
           (opcode >= JVM_OPC_iaload && opcode <= JVM_OPC_saload) ||
           (opcode >= JVM_OPC_iastore && opcode <= JVM_OPC_sastore) ||
           opcode == JVM_OPC_monitorenter;
}

static void find_dense_sites(struct sites *sites)
{
    const struct method_code *method = sites->method;
    EACH_INSTRUCTION (at, method->code, 0, method->size)
        if ((!at && is_source(method)) || is_shared_access(method->code[at]) ||
            is_live_call(method, at) || bytecode_jumps_back(method->code, at, at_size))
            append_call(add_site(sites, at), method->pool->tick);
}

// Inserts `tick(n)` before the instruction that first sets `i`. Reading `n` may throw, which must
// happen on the same line and in the same try blocks as it would. If that cannot be, `n` is
// guessed.
static void count_plain_loop(struct sites *sites, size_t store, size_t head, struct plain_loop loop)
{
    static const uint8_t guess[] = {JVM_OPC_bipush, 100};
    const struct method_code *method = sites->method;
    size_t bound = head + bytecode_size(method->code, head, method->size);
    struct insertion *insertion = add_site(sites, store);
    if (loop.test - bound + CALL_SIZE <= INSERTION_ROOM &&
        bytecode_only_reads(method->code, bound, loop.test, loop.slot) &&
        !class_file_has_boundary(method, store, loop.test))
        append(insertion, method->code + bound, loop.test - bound);
    else
        append(insertion, guess, sizeof guess);
    append_call(insertion, method->pool->tick_many);
    sites->more_stack = PLAIN_LOOP_STACK;
}

// Inserts `if (i < 4096 << 10) continue; tick();`. A compiler leaves out a call that has never run.
static void tick_late_turns(struct sites *sites, struct plain_loop loop)
{
    const struct method_code *method = sites->method;
    // clang-format off
    uint8_t test[] = {
        JVM_OPC_iload, (uint8_t)loop.slot, JVM_OPC_sipush, 16, 0, JVM_OPC_bipush, 10, JVM_OPC_ishl,
        JVM_OPC_if_icmplt, 0, 0,
    };
    // clang-format on
    struct insertion *insertion = add_site(sites, loop.branch);
    insertion->branch = sizeof test - 3;
    class_file_set_u2(test + insertion->branch + 1,
                      (size_t)bytecode_branch_target(method->code, loop.branch));
    append(insertion, test, sizeof test);
    append_call(insertion, method->pool->tick);
}

static void find_sparse_sites(struct sites *sites)
{
    const struct method_code *method = sites->method;
    const uint8_t *code = method->code;
    bool ticks_at_start = has_live_call(method) || is_source(method);
    struct plain_loop plain = {0}, found;
    size_t last = 0, before = 0;
    EACH_INSTRUCTION (at, code, 0, method->size) {
        if (bytecode_is_plain_loop(code, method->size, before, at, &found)) {
            plain = found;
            count_plain_loop(sites, last, at, plain);
        }
        before = last;
        last = at;
        if (at && at == plain.branch)
            tick_late_turns(sites, plain);
        else if ((!at && ticks_at_start) || bytecode_jumps_back(code, at, at_size))
            append_call(add_site(sites, at), method->pool->tick);
    }
}

static bool write_sites(FILE *out, const struct method_code *method, void (*find)(struct sites *))
{
    struct sites sites = {.method = method,
                          .insertions = malloc((method->size + 1) * sizeof(struct insertion))};
    if (!sites.insertions)
        abort();
    find(&sites);
    bool is_written = sites.count && insertions_write(out, method, sites.insertions, sites.count,
                                                      sites.more_stack);
    free(sites.insertions);
    return is_written;
}

// A method that has no room for dense ticks gets sparse ones.
static bool write_code(FILE *out, const struct method_code *method, const void *context)
{
    const struct tick_plan *plan = context;
    if (plan->methods && !is_listed(method, plan->methods))
        return false;
    return (plan->is_dense && write_sites(out, method, find_dense_sites)) ||
           write_sites(out, method, find_sparse_sites);
}

uint8_t *tick_sites_add(const uint8_t *bytes, size_t *size, const struct tick_plan *plan)
{
    return class_file_rewrite(bytes, size, plan->ticks_class, write_code, plan);
}
