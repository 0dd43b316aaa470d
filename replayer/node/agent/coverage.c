// The counts of V8's blocks do not give those of statements, since a throw or an exit leaves a
// block halfway. So as V8 writes a function's bytecode, the agent puts one more counting bytecode
// before each statement. Its slot is beyond any block's, and observers.S keeps it from the clock.
// The optimiser treats it like any other, so hot code stays compiled.
#include "replayer/node/agent/coverage.h"

#include "recorder/syscalls/map.h"
#include "replayer/agent/hit_counts.h"
#include "replayer/node/agent/chosen.h"
#include "replayer/node/agent/exception_guard.h"

#include <stdlib.h>
#include <string.h>

enum { STATEMENT_SLOTS = 1 << 29 }; // observers.S has this too

struct counted_script {
    v8_handle handle;
    int id;
    bool is_counted, is_announced;
    struct counted_script *next; // among those that reprise has yet to hear of
};

// A statement's line cannot be looked up while V8 compiles, so its report waits for an interrupt.
struct new_statement {
    struct counted_script *script;
    int offset;
    uint32_t function;
    bool is_return;
    struct new_statement *next;
};

NODE_FUNCTION(const char *, bytecode_name, uint8_t);
NODE_FUNCTION(int, script_id, v8_handle);
NODE_FUNCTION(struct text_location, script_location, v8_handle, int);
NODE_FUNCTION(void, functions_begin, void *, struct isolate *, v8_object);
NODE_FUNCTION(v8_object, functions_next, void *);
NODE_FUNCTION(void, ensure_bytecode, struct isolate *, v8_handle, void *, int);

// observers.S counts a site itself if its count so far has any of these bits. It has none where
// tests run side by side, since each hit must then be put down to one of them.
uint64_t coverage_quick_mask;

static bool is_counting, counts_libraries;
static uint8_t counting_bytecode, return_bytecode;
static struct map scripts; // by id
static struct counted_script *announced;
static uint32_t function_count, site_count;
static struct new_statement *unreported, **unreported_end = &unreported;

// The script of the function that is being compiled, if its statements are counted.
static THREAD_LOCAL struct counted_script *compiling;

static struct counted_script *script_of(v8_handle handle)
{
    HANDLE_SCOPE(debugged);
    int id = script_id(handle);
    struct counted_script *script = map_get(&scripts, (uintptr_t)id);
    if (script)
        return script;
    script = calloc(1, sizeof *script);
    if (!script)
        abort();
    enum owner owner = owner_of(handle);
    script->id = id;
    script->is_counted = statements_is_file(handle) &&
                         (owner == OWNER_USER || (owner == OWNER_LIBRARY && counts_libraries));
    if (script->is_counted)
        script->handle = v8_global(debugged, handle);
    map_put(&scripts, (uintptr_t)id, script);
    return script;
}

// V8 writes a job's bytecode before it makes the next job.
NODE_HOOK(void *, new_compilation, void *job, void *parsed, void *literal, v8_handle handle,
          void *allocator, void *inner_literals, void *isolate)
{
    compiling = NULL;
    if (is_counting && debugged && self.id == image->thread) {
        struct counted_script *script = OUTSIDE(script_of(handle));
        compiling = script->is_counted ? script : NULL;
        function_count++;
    }
    return real_new_compilation(job, parsed, literal, handle, allocator, inner_literals, isolate);
}

// This compiles again a function from before the debugger was on, which has no counters.
NODE_HOOK(void *, new_position_collection, void *job, void *parsed, void *literal,
          v8_handle bytecode, void *allocator, void *isolate)
{
    compiling = NULL;
    return real_new_position_collection(job, parsed, literal, bytecode, allocator, isolate);
}

// Compiling a function brings out those inside it, which come later in the script's list.
static void compile_all(const struct counted_script *script)
{
    void *iterator[SCRIPT_ITERATOR_WORDS];
    HANDLE_SCOPE(debugged);
    functions_begin(iterator, debugged, *script->handle);
    for (v8_object function; (function = functions_next(iterator));) {
        void *scope[COMPILED_SCOPE_WORDS] = {0};
        ensure_bytecode(debugged, v8_local(debugged, function), scope, 0);
    }
}

static void introduce(const struct counted_script *script)
{
    respond_with(
        (struct message){.type = RESPONSE_NEW_SCRIPT, .caller.script = (uint64_t)script->id}, NULL,
        0);
    if (await_go_on())
        compile_all(script);
}

static void report_statement(const struct new_statement *statement)
{
    HANDLE_SCOPE(debugged);
    struct text_location location = script_location(statement->script->handle, statement->offset);
    struct counted_statement report = {.location = {.script = statement->script->id,
                                                    .line = location.line,
                                                    .column = location.column},
                                       .function = statement->function,
                                       .is_return = statement->is_return};
    respond(RESPONSE_STATEMENT, &report, sizeof report);
}

static void report_news(void)
{
    GUARD_EXCEPTIONS;
    uint64_t suspended = debugger_enter();
    for (; announced; announced = announced->next)
        introduce(announced);
    while (unreported) {
        struct new_statement *statement = unreported;
        report_statement(statement);
        unreported = statement->next;
        free(statement);
    }
    unreported_end = &unreported;
    debugger_leave(suspended);
}

// WebAssembly has scripts too, for which no bytecode is written.
void coverage_note_script(v8_handle handle)
{
    struct counted_script *script = map_get(&scripts, (uintptr_t)script_id(handle));
    if (!script || !script->is_counted || script->is_announced)
        return;
    script->is_announced = true;
    script->next = announced;
    announced = script;
    interrupt(debugged, report_news);
}

static uint32_t add_site(const struct bytecode_node *node)
{
    struct new_statement *statement = malloc(sizeof *statement);
    if (!statement)
        abort();
    *statement = (struct new_statement){.script = compiling,
                                        .offset = node->source.offset,
                                        .function = function_count,
                                        .is_return = node->bytecode == return_bytecode};
    if (!unreported)
        interrupt(debugged, report_news);
    *unreported_end = statement;
    unreported_end = &statement->next;
    hit_counts_reserve(site_count);
    return site_count++;
}

static void (*real_emit_bytecode)(void *, const struct bytecode_node *);

static void count_if_statement(void *writer, const struct bytecode_node *node)
{
    if (!compiling || node->source.type != STATEMENT_POSITION)
        return;
    struct bytecode_node count = {.bytecode = counting_bytecode,
                                  .operands = {STATEMENT_SLOTS + OUTSIDE(add_site(node))},
                                  .operand_count = 1,
                                  .operand_size = sizeof(uint32_t)};
    real_emit_bytecode(writer, &count);
}

NODE_HOOK(void, emit_bytecode, void *writer, const struct bytecode_node *node)
{
    count_if_statement(writer, node);
    real_emit_bytecode(writer, node);
}

NODE_HOOK(void, emit_jump, void *writer, const struct bytecode_node *node, void *label)
{
    count_if_statement(writer, node);
    real_emit_jump(writer, node, label);
}

NODE_HOOK(void, emit_loop_jump, void *writer, const struct bytecode_node *node, void *header)
{
    count_if_statement(writer, node);
    real_emit_loop_jump(writer, node, header);
}

void coverage_count(uint32_t site)
{
    uint32_t attempt = lineage_attempt();
    if (attempt != hit_counts.attempt) {
        hit_counts_report();
        hit_counts.attempt = attempt;
    }
    hit_counts_add(site);
}

static uint8_t bytecode_called(const char *name)
{
    uint8_t code = 0;
    while (strcmp(bytecode_name(code), name) != 0 &&
           strcmp(bytecode_name(code), LAST_BYTECODE) != 0)
        code++;
    return code;
}

void coverage_start(const struct count_query *query)
{
    if (!real_new_compilation || !real_new_position_collection || !real_emit_bytecode ||
        !real_emit_jump || !real_emit_loop_jump || !bytecode_name || !functions_begin ||
        !functions_next || !ensure_bytecode)
        diverge("this build of Node lacks the symbols that counting statements needs");
    counting_bytecode = bytecode_called(COUNTING_BYTECODE);
    return_bytecode = bytecode_called(RETURN_BYTECODE);
    counts_libraries = query->counts_libraries;
    coverage_quick_mask = lineage_is_following() ? 0 : UINT64_MAX;
    is_counting = true;
    hit_counts_start(query, RESPONSE_HITS);
    observe_statements();
}
