#include "server/why/recursions.h"

#include "base/text.h"
#include "server/why/phrases.h"

#include <stdlib.h>

// A call is a part of the recursion if it is this often among the innermost frames.
enum { FRAMES_READ = 200, LEAST_REPEATS = 4, MOST_CALLS_NAMED = 5 };

static bool is_overflow(const struct failure *failure)
{
    return starts_with(failure->message, "RangeError: Maximum call stack size exceeded") ||
           starts_with(failure->message, "java.lang.StackOverflowError");
}

static size_t count_repeats(const struct stack *stack, size_t index, size_t from)
{
    struct location call = stack->frames.items[index].location;
    size_t count = 0;
    for (size_t i = from; i < stack->frames.count && i < FRAMES_READ; i++) {
        const struct frame *other = &stack->frames.items[i];
        count += other->kind == FRAME_LIVE && other->location.script == call.script &&
                 other->location.spot.line == call.spot.line;
    }
    return count;
}

static void put_call(FILE *text, struct debugger *debugger, const struct frame *frame)
{
    fprintf(text, *frame->name ? "`%s`" : "a function", frame->name);
    struct code *code = scripts_code(&debugger_target(debugger)->scripts, frame->location.script);
    if (!code)
        return;
    struct source_spot original = code_original(code, frame->location.spot);
    fprintf(text, " at %s:%d", basename(source_url(original.source)), original.spot.line + 1);
}

// Each call is named at its outermost frame, so callers come before those that they call.
static void put_recursion(FILE *text, struct debugger *debugger, const struct stack *stack)
{
    size_t named = 0;
    for (size_t i = stack->frames.count < FRAMES_READ ? stack->frames.count : FRAMES_READ; i--;) {
        if (count_repeats(stack, i, i) != 1 || count_repeats(stack, i, 0) < LEAST_REPEATS)
            continue;
        if (named == MOST_CALLS_NAMED) {
            fputs(" and more", text);
            return;
        }
        fputs(named++ ? " and " : " in a recursion through ", text);
        put_call(text, debugger, &stack->frames.items[i]);
    }
}

bool recursions_explain(struct query_request *request, const struct selected_point *selected,
                        struct chain *chain, struct error *error)
{
    if (!selected->failure || !is_overflow(selected->failure))
        return true;
    stack_list stacks = {0};
    bool has_stacks = query_go_to(request, selected->at, error) &&
                      debugger_stacks(request->debugger, &stacks, error);
    if (!has_stacks && error->code == ERROR_INTERRUPTED)
        return false;
    struct phrase phrase;
    FILE *text = phrase_begin(&phrase);
    fputs("The stack overflowed", text);
    if (has_stacks && stacks.count)
        put_recursion(text, request->debugger, stacks.items);
    fprintf(text, ". %s", chain->summary);
    free(chain->summary);
    chain->summary = phrase_end(&phrase);
    stack_list_free(&stacks);
    return true;
}
