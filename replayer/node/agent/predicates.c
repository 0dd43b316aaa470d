// V8 parses the function and compiles the condition at every hit of a breakpoint, and its guard
// against side effects visits every function that counts blocks: about a millisecond in all. A
// condition that is hit often becomes a *predicate* instead, a function of the variables that it
// names. One that calls any of the program's functions goes back to the slow way.
#include "replayer/node/agent/values.h"
#include "replayer/node/agent/variables.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Compiling a predicate takes a fork for each name, so it pays only after some hits.
enum { HITS_BEFORE_COMPILING = 16, MOST_NAMES = 16, CONDITION_SIZE = 2048 };

// A copy's exit status carries an offset in a frame.
enum { OFFSET_BIAS = 200, OFFSET_TOO_FAR = 0 };

struct predicate {
    v8_handle source, function; // `function` is NULL if it is not to be used
    struct function_id owner;
    int instruction, hits, count;
    struct parameter {
        v8_handle name;
        int32_t offset;           // its slot in the frame, or 0
    } parameters[1 + MOST_NAMES]; // the first is `this`
    struct predicate *next;
};

struct variable_query {
    struct call_frame call;
    v8_handle name;
};

NODE_FUNCTION(int, function_script, v8_handle);
NODE_FUNCTION(void, forbid_effects, void *);
NODE_FUNCTION(void, allow_effects, void *);
NODE_FUNCTION(v8_object, throw_anything, struct isolate *);
NODE_FUNCTION(v8_handle, make_number, struct isolate *, double);
NODE_FUNCTION(v8_handle, current_context, struct isolate *);
NODE_FUNCTION(v8_handle, call_from_outside, v8_handle, v8_handle, v8_handle, int, v8_handle *);

static struct predicate *predicates, *running;
static bool leaving_functions, left_functions;

// Only builtins run, so no function needs its checks put in, or its breakpoints taken out.
NODE_HOOK(void, repatch_functions, void *debug)
{
    left_functions = leaving_functions;
    if (!leaving_functions)
        real_repatch_functions(debug);
}

v8_object veto_call(v8_object closure)
{
    if (!running || id_of_function(field_of(closure, layout.function_shared)).end <= 0)
        return 0;
    HANDLE_SCOPE(debugged);
    if (running->function && function_script(&closure) == function_script(running->function))
        return 0;
    running->function = NULL;
    return throw_anything(debugged);
}

// Returns false if this build of Node has inlined the function that we hook.
static bool start_guard(void)
{
    leaving_functions = true;
    left_functions = false;
    forbid_effects(debug_of(debugged));
    leaving_functions = left_functions;
    return left_functions;
}

static int try_guard(void *unused)
{
    (void)unused;
    return start_guard();
}

static int tell_offset(void *context)
{
    const struct variable_query *query = context;
    int biased = find_local(query->call, query->name).offset + OFFSET_BIAS;
    return biased > 0 && biased <= UINT8_MAX ? biased : OFFSET_TOO_FAR;
}

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c & 0x80;
}

static bool is_keyword(const char *word)
{
    static const char *const keywords[] = {"try",   "catch", "return", "typeof",     "in", "true",
                                           "false", "null",  "new",    "instanceof", "if"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (!strcmp(word, keywords[i]))
            return true;
    return false;
}

// A word that turns out to be no variable, or a global one, is left to the function.
static bool add_parameter(struct predicate *predicate, struct call_frame call, const char *word,
                          FILE *list)
{
    v8_handle name = v8_string(debugged, word);
    if (!strcmp(word, "arguments") || !strcmp(word, "super") || !strcmp(word, "eval"))
        return false;
    for (int i = 0; i < predicate->count; i++)
        if (*predicate->parameters[i].name == *name)
            return true;
    int biased = ask_copy(tell_offset, &(struct variable_query){call, name});
    struct variable variable = find_variable(frame_pointer(call) + CONTEXT_SLOT, name);
    if (biased == OFFSET_BIAS && !variable.offset)
        return !variable.holder || type_of(*variable.holder) == layout.global_object_type;
    if (biased == OFFSET_TOO_FAR || predicate->count > MOST_NAMES)
        return false;
    predicate->parameters[predicate->count++] =
        (struct parameter){v8_global(debugged, name), biased - OFFSET_BIAS};
    return fprintf(list, "%s, ", word) > 0;
}

static bool list_parameters(struct predicate *predicate, struct call_frame call,
                            const char *condition, FILE *list)
{
    bool has_own_this = kind_of_function(call.shared_info) != KIND_ARROW;
    predicate->parameters[predicate->count++] = (struct parameter){
        v8_global(debugged, v8_string(debugged, "this")), has_own_this ? RECEIVER_SLOT : 0};
    for (const char *at = condition; *at && strncmp(at, "\n//#", strlen("\n//#")) != 0;) {
        char word[CONDITION_SIZE] = "";
        bool is_member = at > condition && at[-1] == '.' && (at - 1 == condition || at[-2] != '.');
        for (char *out = word; is_in_name(*at);)
            *out++ = *at++;
        if (!*word)
            at++;
        else if (!is_member && !isdigit((unsigned char)*word) && !is_keyword(word) &&
                 !add_parameter(predicate, call, word, list))
            return false;
    }
    return true;
}

// Returns NULL if it has thrown, as it does for a condition that is no expression.
static v8_handle compile(struct predicate *predicate, struct call_frame call)
{
    char condition[CONDITION_SIZE], *text;
    size_t size;
    v8_text(debugged, predicate->source, condition, sizeof condition);
    FILE *source = open_memstream(&text, &size);
    if (!source)
        abort();
    bool prints = is_print(predicate->source);
    // It skips a print statement's mark.
    const char *code = prints ? strchrnul(condition, '\n') : condition;
    fputs("(function (", source);
    bool suitable = strlen(condition) < sizeof condition / 2 && !strstr(condition, "new.") &&
                    list_parameters(predicate, call, code, source) &&
                    (!stepping || ask_copy(try_guard, NULL));
    fprintf(source, ") { try { return %s(%s\n); } catch { return 0; } })", prints ? "" : "!!",
            code);
    fclose(source);
    v8_handle function = suitable ? evaluate_in(call, text) : v8_undefined(debugged);
    free(text);
    if (suitable && function)
        predicate->function = v8_global(debugged, function);
    return function;
}

// Returns NULL for a variable that is yet to be initialised.
static v8_handle read_parameter(struct parameter parameter, struct call_frame call)
{
    v8_handle base = frame_pointer(call);
    struct variable variable = parameter.offset
                                   ? (struct variable){0}
                                   : find_variable(base + CONTEXT_SLOT, parameter.name);
    if (!parameter.offset && !variable.offset)
        return v8_undefined(debugged);
    struct value value = value_of(parameter.offset ? base[parameter.offset]
                                                   : *field_of(*variable.holder, variable.offset));
    double number;
    memcpy(&number, &value.content, sizeof number);
    return value.kind == VALUE_OBJECT ? v8_local(debugged, value.content)
           : value.kind == VALUE_BITS ? make_number(debugged, number)
                                      : NULL;
}

static bool run(struct predicate *predicate, struct call_frame call, v8_handle *result)
{
    v8_handle values[1 + MOST_NAMES] = {0};
    for (int i = 0; i < predicate->count; i++) {
        values[i] = read_parameter(predicate->parameters[i], call);
        if (!values[i])
            return false;
    }
    running = predicate;
    start_guard();
    *result = call_from_outside(predicate->function, current_context(debugged), values[0],
                                predicate->count - 1, values + 1);
    allow_effects(debug_of(debugged));
    leaving_functions = false;
    running = NULL;
    if (!*result)
        predicate->function = NULL;
    return !*result || predicate->function;
}

struct predicate_call {
    v8_handle source, *result;
    bool answered;
};

static bool evaluate_in_top_frame(struct call_frame call, void *context)
{
    struct predicate_call *request = context;
    struct predicate wanted = {.owner = id_of_function(call.shared_info),
                               .instruction = instruction_of(call),
                               .next = predicates};
    struct predicate *predicate = predicates;
    while (predicate && (*predicate->source != *request->source ||
                         predicate->instruction != wanted.instruction ||
                         !same_function(predicate->owner, wanted.owner)))
        predicate = predicate->next;
    if (!predicate) {
        predicate = malloc(sizeof *predicate);
        if (!predicate)
            abort();
        predicates = predicate;
        *predicate = wanted;
        predicate->source = v8_global(debugged, request->source);
    }
    *request->result = NULL;
    bool is_due = predicate->hits == HITS_BEFORE_COMPILING;
    if (predicate->hits <= HITS_BEFORE_COMPILING)
        predicate->hits++;
    request->answered = (is_due && !compile(predicate, call)) ||
                        (predicate->function && run(predicate, call, request->result));
    return false;
}

bool predicate_evaluate(v8_handle source, v8_handle *result)
{
    struct predicate_call request = {.source = source, .result = result};
    each_frame(evaluate_in_top_frame, &request);
    return request.answered;
}
