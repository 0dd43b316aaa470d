// Logs what an expression reads at the goal. V8 evaluates it, and each of its *paths*: a variable
// with any members, as in `a.b[i]` or `map.get(key)`. The program does not run on afterwards.
#include "replayer/agent/ticks.h"
#include "replayer/node/agent/exception_guard.h"
#include "replayer/node/agent/flow/state.h"
#include "replayer/node/agent/getters.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MESSAGE_SIZE = 300, WORD_SIZE = 32, DEEPEST_KEY = 8, LONGEST_EXPRESSION = 10000 };
enum { TICK_US = 500000, PATIENCE_SECONDS = 5 };

NODE_FUNCTION(bool, is_array, v8_handle);
NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(bool, is_map, v8_handle);

struct reading {
    struct activation *frame;
    struct call_frame call;
    const char *expression;
    int depth; // of keys within keys
    uint32_t result;
};

static void on_tick(int number, siginfo_t *info, void *context)
{
    static int ticks;
    (void)number, (void)info, (void)context;
    if (++ticks == PATIENCE_SECONDS * 1000000 / TICK_US)
        refuse("the expression did not end in %d seconds, which is the limit", PATIENCE_SECONDS);
}

// Gives NULL if it fails, and then `*thrown` is a string, or NULL for a text that is no expression.
// The null in the array keeps a number in its box.
static v8_handle evaluate(const struct reading *reading, const char *start, const char *end,
                          v8_handle *thrown)
{
    GUARD_EXCEPTIONS;
    char *source;
    if (asprintf(&source, "try { [(%.*s\n), null] } catch (error) { `${error}` }",
                 (int)(end - start), start) < 0)
        abort();
    *thrown = evaluate_in(reading->call, source);
    free(source);
    return *thrown && is_array(*thrown) ? v8_local(debugged, *items_of_array(**thrown)) : NULL;
}

static v8_handle try_to_evaluate(const struct reading *reading, const char *start, const char *end)
{
    v8_handle thrown;
    return evaluate(reading, start, end, &thrown);
}

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '#' || c & 0x80;
}

static const char *skip_name(const char *at)
{
    while (is_in_name(*at))
        at++;
    return at;
}

static const char *skip_space(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

// In a template this stops at the first "${", so that the names in that are found.
static const char *skip_quoted(const char *at)
{
    char quote = *at++;
    for (; *at && *at != quote && !(quote == '`' && !strncmp(at, "${", 2)); at++)
        at += *at == '\\' && at[1];
    return at + (*at != 0);
}

// Gives the bracket that closes the one at `at`, or NULL.
static const char *find_closing(const char *at)
{
    for (int depth = 0; *at; at = strchr("'\"", *at) ? skip_quoted(at) : at + 1) {
        depth += !!strchr("[({", *at) - !!strchr("])}", *at);
        if (!depth)
            return at;
    }
    return NULL;
}

static v8_handle string_of(const char *start, const char *end)
{
    char *text = strndup(start, (size_t)(end - start));
    v8_handle string = v8_string(debugged, text ?: "");
    free(text);
    return string;
}

struct local_search {
    struct call_frame call;
    v8_handle name;
    int32_t *slot; // in memory that the copy shares
};

static int find_local_in_copy(void *context)
{
    const struct local_search *search = context;
    *search->slot = find_local(search->call, search->name).offset;
    return (int)kernel_call(SYS_exit_group, 0);
}

static int32_t find_slot(const struct reading *reading, v8_handle name)
{
    static int32_t *slot;
    slot = slot ?: share_with_copies(sizeof *slot);
    *slot = 0;
    ask_copy(find_local_in_copy,
             &(struct local_search){.call = reading->call, .name = name, .slot = slot});
    return *slot;
}

static struct member member_of_variable(struct variable variable, v8_handle name)
{
    if (variable.offset == BOX_CONTENT)
        return scopes_cell(*variable.holder, 0, 0);
    if (variable.offset)
        return scopes_slot(*variable.holder, (int32_t)((variable.offset - FIRST_ITEM) / WORD));
    v8_object holder = *variable.holder;
    if (type_of(holder) == layout.global_object_type)
        holder = members_global(innermost);
    return (struct member){.object = object_id(holder), .name = text_of_string(*name)};
}

static uint32_t read_root(const struct reading *reading, v8_handle name, v8_handle found)
{
    struct activation *frame = reading->frame;
    bool is_receiver = text_of_string(*name) == common_texts.receiver;
    int32_t slot = is_receiver ? RECEIVER_SLOT : find_slot(reading, name);
    struct flow_value value = describe_value(*found);
    bool is_in_frame =
        slot && slot >= frame->function->lowest_slot && slot <= frame->function->highest_slot;
    if (is_in_frame && has_value(*shadow_at(frame, slot), value))
        return *shadow_at(frame, slot);
    struct variable variable = {0};
    if (!slot || is_receiver)
        variable = find_variable(context_of(reading->call), name);
    return variable.holder ? log_read(frame, member_of_variable(variable, name), value)
                           : log_plain(frame, FLOW_UNSEEN, value);
}

static uint32_t read_expression(struct reading *reading, const char *start, const char *end);

// A compiler's getter for an export stands for the variable that it gives.
static struct member find_property(uint32_t holder, v8_handle key)
{
    v8_handle object = v8_local(debugged, heap_object_in(holder));
    if (!is_object(object))
        return member_named(holder, text_of_string(*key));
    struct variable exported = follow_getters(&object, &key);
    if (exported.offset)
        return member_of_variable(exported, key);
    struct member member = member_named(holder, text_of_string(*key));
    member.object = members_find_inherited(*object, *key) ?: object_id(*object);
    return member;
}

// Gives the end of the access at `at`, or NULL if there is none.
static const char *take_access(struct reading *reading, const char *at, uint32_t holder,
                               struct member *member)
{
    at += !strncmp(at, "?.[", 3) ? 2 : !strncmp(at, "?.", 2);
    const char *name = skip_space(at + (*at == '.')), *open = *at == '.' ? skip_name(name) : at;
    if (*at == '.' && open > name && *skip_space(open) != '(') {
        *member = find_property(holder, string_of(name, open));
        return open;
    }
    v8_object object = heap_object_in(holder);
    bool is_entry = *at == '.' && !strncmp(name, "get(", strlen("get(")) && is_map(&object);
    const char *close = is_entry || *at == '[' ? find_closing(open) : NULL;
    uint32_t key = close ? read_expression(reading, open + 1, close) : 0;
    if (!key)
        return NULL;
    *member = is_entry ? member_keyed(holder, key) : member_of(holder, key);
    return close + 1;
}

// Gives 0 if the name is no variable. `*end` is where the path ends.
static uint32_t read_path(struct reading *reading, const char *start, const char **end)
{
    *end = skip_name(start);
    v8_handle name = string_of(start, *end), value = try_to_evaluate(reading, start, *end);
    if (!value)
        return 0;
    uint32_t operation = read_root(reading, name, value);
    for (;;) {
        struct member member;
        const char *next = take_access(reading, skip_space(*end), operation, &member);
        value = next ? try_to_evaluate(reading, start, next) : NULL;
        if (!value)
            return operation;
        operation = log_read(reading->frame, member, describe_value(*value));
        *end = next;
    }
}

// To evaluate one of these alone would be a syntax error, which leaves V8 unable to evaluate more.
static bool is_no_variable(const char *name)
{
    static const char words[] = " true false null undefined typeof void delete new in of instanceof"
                                " function class extends async await yield super import return if"
                                " else for while do break continue switch case default throw try"
                                " catch finally var let const with static debugger enum export"
                                " implements interface package private protected public ";
    char word[WORD_SIZE];
    snprintf(word, sizeof word, " %.*s ", (int)MIN(skip_name(name) - name, WORD_SIZE / 2), name);
    return isdigit((unsigned char)*name) || *name == '#' || strstr(words, word);
}

// Gives 0 if it cannot be evaluated.
static uint32_t read_expression(struct reading *reading, const char *start, const char *end)
{
    uint32_t paths[MOST_OPERANDS], count = 0;
    if (reading->depth == DEEPEST_KEY)
        return 0;
    reading->depth++;
    start = skip_space(start);
    bool is_one_path = false;
    for (const char *at = start; at < end && count < MOST_OPERANDS;) {
        const char *first = at;
        bool is_member = at > start && at[-1] == '.' && (at - start < 2 || at[-2] != '.');
        if (strchr("'\"`", *at))
            at = skip_quoted(at);
        else if (!is_in_name(*at))
            at++;
        else if (is_member || is_no_variable(at))
            at = skip_name(at);
        else
            paths[count++] = read_path(reading, first, &at);
        is_one_path |= first == start && count && skip_space(at) >= end;
    }
    reading->depth--;
    if (is_one_path && *paths)
        return *paths;
    v8_handle value = try_to_evaluate(reading, start, end);
    if (!value)
        return 0;
    uint32_t operation =
        log_plain(reading->frame, count ? FLOW_COMPUTE : FLOW_CONSTANT, describe_value(*value));
    for (uint32_t i = 0; i < count; i++)
        flow_log_input(ROLE_OPERAND, paths[i]);
    return operation;
}

static bool read_in_frame(struct call_frame call, void *context)
{
    struct reading *reading = context;
    const char *start = reading->expression, *end = start + strlen(start);
    char message[MESSAGE_SIZE];
    v8_handle thrown;
    reading->call = call;
    reading->result = read_expression(reading, start, end);
    if (reading->result)
        return false;
    evaluate(reading, start, end, &thrown);
    if (!thrown)
        refuse("that is not an expression");
    refuse("the expression threw %s", v8_text(debugged, thrown, message, sizeof message));
}

uint32_t expressions_log(struct activation *frame, const char *expression)
{
    struct reading reading = {.frame = frame, .expression = expression};
    if (strlen(expression) > LONGEST_EXPRESSION)
        refuse("the expression is longer than %d bytes, which is the limit", LONGEST_EXPRESSION);
    debugger_enter();
    start_ticking(ITIMER_PROF, on_tick, TICK_US);
    each_frame(read_in_frame, &reading);
    return reading.result;
}
