// Scopes, variables and evaluations, which the present's inspection process answers.
#include "base/json_text.h"
#include "base/text.h"
#include "replayer/jvm/target/target.h"

#include <inttypes.h>
#include <stdlib.h>

// An array or a collection with more elements than this opens into ranges.
enum { RANGE_LENGTH = 100 };

static value_reference add_reference(struct jvm_target *jvm, struct jvm_reference reference)
{
    ARRAY_PUSH(&jvm->references, reference);
    return jvm->earlier_references + jvm->references.count;
}

static struct value plain_value(const char *type, const char *text)
{
    struct value value = {.kind = VALUE_NUMBER, .type = copy_text(type), .plain = copy_text(text)};
    if (text_is(type, "java.lang.String"))
        value.kind = VALUE_STRING;
    else if (text_is(type, "null"))
        value.kind = VALUE_NULL;
    else if (text_is(type, "void"))
        value.kind = VALUE_UNDEFINED;
    else if (text_is(text, "true") || text_is(text, "false"))
        value.kind = VALUE_BOOLEAN;
    value.text = value.kind == VALUE_STRING      ? json_finish(json_text(text))
                 : value.kind == VALUE_UNDEFINED ? copy_text("undefined")
                                                 : copy_text(text);
    return value;
}

static struct value object_value(struct jvm_target *jvm, const char *type, const char *text,
                                 struct jvm_reference members)
{
    jvm_present(jvm)->has_given_objects = true;
    return (struct value){.kind = VALUE_OBJECT,
                          .type = copy_text(type),
                          .text = format_text("%.*s", (int)strcspn(text, "\r\n"), text),
                          .plain = copy_text(text),
                          .reference = add_reference(jvm, members)};
}

struct answer {
    struct jvm_target *jvm;
    variable_list variables;
    char *fault;
};

static void take_value(void *context, struct message response, const void *data)
{
    struct answer *answer = context;
    if (response.type == JVM_RESPONSE_FAULT && !answer->fault)
        answer->fault = copy_text(data);
    if (response.type != JVM_RESPONSE_VALUE)
        return;
    const char *type = jvm_response_text(response, data, 0, 1);
    const char *text = jvm_response_text(response, data, 0, 2);
    struct jvm_reference members = {
        .query = {.object = response.value.object,
                  .count = (int32_t)(response.value.length & INT32_MAX)},
        .is_array = strchr(type, '[') != NULL};
    struct value value = members.query.object ? object_value(answer->jvm, type, text, members)
                                              : plain_value(type, text);
    ARRAY_PUSH(&answer->variables, (struct variable){.name = copy_text(data), .value = value});
}

// Adds the values in the answer to `variables`. A fault in the answer fails with ERROR_INVALID.
static bool ask(struct jvm_target *jvm, enum jvm_request_type type, struct jvm_query query,
                const char *expression, variable_list *variables, struct error *error)
{
    struct jvm_stop *stop = jvm_present(jvm);
    if (!stop)
        return fail(error, "the replay is not paused anywhere");
    struct replica *copy = jvm_inspection_begin(jvm, stop, error);
    if (!copy)
        return false;
    struct answer answer = {.jvm = jvm};
    bool fine =
        jvm_ask(copy, (struct message){.type = type, .inspect.generation = stop->generation}, query,
                expression, (struct observer){.handle = take_value, .context = &answer}, error);
    fine = jvm_inspection_end(stop, fine, error) &&
           (!answer.fault || fail_as(error, ERROR_INVALID, "%s", answer.fault));
    if (fine) {
        ARRAY_EACH (variable, &answer.variables)
            ARRAY_PUSH(variables, *variable);
        answer.variables.count = 0;
    }
    variable_list_free(&answer.variables);
    free(answer.fault);
    return fine;
}

// Without an expression, the value is what is being thrown.
static bool evaluate(struct jvm_target *jvm, struct jvm_query frame, const char *expression,
                     struct value *value, struct error *error)
{
    variable_list results = {0};
    if (!ask(jvm, JVM_REQUEST_EVALUATE, frame, expression, &results, error))
        return false;
    if (results.count) {
        *value = results.items->value;
        results.items->value = (struct value){0};
    } else {
        *value = plain_value("void", "");
    }
    variable_list_free(&results);
    return true;
}

bool jvm_op_evaluate(struct target *target, struct evaluation evaluation, struct value *value,
                     struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    struct jvm_query frame = jvm_stop_frame(jvm_present(jvm), evaluation.frame);
    frame.licence = evaluation.forbids_effects ? WITHOUT_CALLS : WITH_CALLS;
    bool is_empty = !evaluation.expression || !*evaluation.expression;
    return evaluate(jvm, frame, is_empty ? " " : evaluation.expression, value, error);
}

bool jvm_op_thrown(struct target *target, struct value *value, struct error *error)
{
    if (target->present->kind != STOP_AT_THROW)
        return fail_as(error, ERROR_INVALID, "nothing is being thrown here");
    return evaluate(jvm_target_of(target), (struct jvm_query){.licence = WITHOUT_CALLS}, NULL,
                    value, error);
}

static bool parse(struct jvm_target *jvm, const char *expressions, struct error *error)
{
    variable_list results = {0};
    bool fine = !expressions || !*expressions ||
                ask(jvm, JVM_REQUEST_EVALUATE, (struct jvm_query){.licence = ONLY_PARSE},
                    expressions, &results, error);
    variable_list_free(&results);
    return fine;
}

bool jvm_op_check_syntax(struct target *target, const char *condition, const char *log_arguments,
                         struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    return parse(jvm, condition, error) && parse(jvm, log_arguments, error);
}

bool jvm_op_scopes(struct target *target, struct frame_id frame, scope_list *scopes,
                   struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    const struct jvm_stop *stop = jvm_present(jvm);
    struct jvm_query locals = jvm_stop_frame(stop, frame);
    const struct jvm_thread *thread = jvm_stacks_find(&stop->stacks, locals.thread);
    if (!thread || (size_t)locals.frame >= thread->frames.count)
        return fail_as(error, ERROR_INVALID, "there is no such frame");
    struct jvm_query statics = locals;
    statics.first = 1; // which for a frame chooses the static fields of its class
    ARRAY_PUSH(scopes, (struct scope){.kind = SCOPE_LOCAL,
                                      .title = copy_text("Local"),
                                      .reference = add_reference(
                                          jvm, (struct jvm_reference){.query = locals})});
    ARRAY_PUSH(scopes, (struct scope){.kind = SCOPE_OUTER,
                                      .title = copy_text("Static"),
                                      .reference = add_reference(
                                          jvm, (struct jvm_reference){.query = statics})});
    return true;
}

static void list_ranges(struct jvm_target *jvm, struct jvm_reference whole,
                        variable_list *variables)
{
    struct jvm_query array = whole.query;
    int64_t width = RANGE_LENGTH, end = (int64_t)array.first + array.count;
    while (width * RANGE_LENGTH < array.count)
        width *= RANGE_LENGTH;
    for (int64_t first = array.first; first < end; first += width) {
        int64_t count = end - first < width ? end - first : width;
        struct jvm_reference range = {
            .query = {.object = array.object, .first = (int32_t)first, .count = (int32_t)count},
            .is_range = true,
            .is_array = whole.is_array};
        char *name = format_text("[%" PRId64 " … %" PRId64 "]", first, first + count - 1);
        ARRAY_PUSH(variables,
                   (struct variable){.name = name, .value = object_value(jvm, "Range", "", range)});
    }
}

static bool list_elements(struct jvm_target *jvm, struct jvm_reference whole,
                          variable_list *variables, struct error *error)
{
    if (whole.query.count > RANGE_LENGTH) {
        list_ranges(jvm, whole, variables);
        return true;
    }
    size_t first = variables->count;
    bool fine = ask(jvm, JVM_REQUEST_VALUES, whole.query, NULL, variables, error);
    for (size_t i = first; i < variables->count; i++)
        variables->items[i].has_no_expression = !whole.is_array;
    return fine;
}

bool jvm_op_variables(struct target *target, value_reference reference,
                      struct variable_filter filter, variable_list *variables, struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    value_reference index = reference - jvm->earlier_references - 1;
    if (index >= jvm->references.count)
        return fail_as(error, ERROR_INVALID, "that value belongs to an earlier pause");
    struct jvm_reference whole = jvm->references.items[index];
    struct jvm_query named = whole.query;
    named.count = 0;
    if (whole.query.count && !filter.skips_elements && !list_elements(jvm, whole, variables, error))
        return false;
    return filter.skips_named || whole.is_range || whole.is_array ||
           ask(jvm, JVM_REQUEST_VALUES, named, NULL, variables, error);
}

static bool add_names(struct target *target, value_reference reference, text_list *names,
                      struct error *error)
{
    variable_list variables = {0};
    struct variable_filter filter = {.skips_elements = true};
    bool fine = jvm_op_variables(target, reference, filter, &variables, error);
    ARRAY_EACH (variable, &variables)
        ARRAY_PUSH(names, copy_text(variable->name));
    variable_list_free(&variables);
    return fine;
}

bool jvm_op_member_names(struct target *target, struct evaluation owner, text_list *names,
                         struct error *error)
{
    if (!owner.expression) {
        scope_list scopes = {0};
        bool fine = jvm_op_scopes(target, owner.frame, &scopes, error);
        ARRAY_EACH (scope, &scopes)
            fine = fine && add_names(target, scope->reference, names, error);
        scope_list_free(&scopes);
        return fine;
    }
    struct value value = {0};
    owner.forbids_effects = true;
    bool fine = jvm_op_evaluate(target, owner, &value, error) &&
                (!value.reference || add_names(target, value.reference, names, error));
    value_free(&value);
    return fine;
}

char *jvm_op_member_expression(const char *owner, const char *name)
{
    if (*name == '[') // a range of the array
        return copy_text(owner);
    if (value_name_is_identifier(name))
        return format_text("%s.%s", owner, name);
    bool is_index = *name && !name[strspn(name, "0123456789")];
    return is_index ? format_text("%s[%s]", owner, name) : NULL;
}
