// The debug console, watches, hovers and completions.
#include "server/dap/adapter.h"

#include "server/debugger/console_commands.h"

#include <ctype.h>
#include <stdlib.h>

static void answer_why(const struct job_waiter *waiter, const void *answer,
                       const struct error *error)
{
    struct adapter *adapter = waiter->client;
    json_t *body = NULL;
    if (answer)
        body = json_pack("{so si}", "result",
                         json_take_text(why_answer_text(adapter->debugger, answer)),
                         "variablesReference", 0);
    dap_send(adapter, dap_response(waiter->request, body, answer ? NULL : error->text));
}

static void ask_why(struct adapter *adapter, struct dap_request *request,
                    const struct console_command *command)
{
    struct job_waiter waiter = {
        .client = adapter, .request = json_deep_copy(request->message), .on_end = answer_why};
    json_t *question =
        why_question_of_present(adapter->debugger, command->frame.index, command->argument);
    request->is_answered = true;
    jobs_ask_why(adapter->jobs, adapter->debugger, question, waiter);
}

static bool answer_command(struct adapter *adapter, struct dap_request *request,
                           const struct console_command *command)
{
    if (command->asks_why) {
        ask_why(adapter, request, command);
        return true;
    }
    if (command->has_failed)
        return fail_as(&request->error, ERROR_INVALID, "%s", command->text);
    char *result = command->text ? json_finish(json_text(command->text)) : copy_text("undefined");
    return dap_respond(adapter, request,
                       json_pack("{so ss si}", "result", json_take_text(result), "type",
                                 command->text ? "string" : "undefined", "variablesReference", 0));
}

static bool evaluate(struct adapter *adapter, struct dap_request *request)
{
    const char *context = string_member(request->arguments, "context");
    struct evaluation evaluation = {
        .expression = string_member(request->arguments, "expression"),
        .is_global = !int_member(request->arguments, "frameId"),
        .is_typed_by_user = text_is(context, "repl"),
    };
    if (!dap_chosen_frame(adapter, request, &evaluation.frame))
        return false;
    if (!evaluation.expression)
        return fail_as(&request->error, ERROR_INVALID, "evaluate needs an expression");

    struct console_command command = {0};
    if (evaluation.is_typed_by_user &&
        console_command_run(adapter->debugger, evaluation.expression, evaluation.frame, &command)) {
        bool fine = answer_command(adapter, request, &command);
        console_command_finish(adapter->debugger, &command);
        return fine;
    }

    struct value value = {0};
    if (!debugger_evaluate(adapter->debugger, evaluation, &value, &request->error))
        return false;
    json_t *body = dap_with_value(adapter, json_object(), "result", &value, evaluation.expression,
                                  evaluation.frame);
    if (text_is(context, "clipboard"))
        json_object_set_new(body, "result", json_text(value.plain));
    value_free(&value);
    return dap_respond(adapter, request, body);
}

// The names and dots just before the cursor, whose column counts UTF-16 units.
static char *chain_before(const char *text, struct spot cursor)
{
    for (; cursor.line > 0 && strchr(text, '\n'); cursor.line--)
        text = strchr(text, '\n') + 1;
    const char *end = text;
    for (; *end && (cursor.column > 0 || !utf16_units(*end)); end++)
        cursor.column -= utf16_units(*end);
    const char *start = end;
    while (start > text &&
           (isalnum((unsigned char)start[-1]) || strchr("_$.", start[-1]) || !isascii(start[-1])))
        start--;
    return format_text("%.*s", (int)(end - start), start);
}

// `targets` is an object by name, so that each name is offered once.
static void add_target(json_t *targets, const char *name, const char *begun, const char *type)
{
    if (starts_with(name, begun) && !isdigit((unsigned char)*name))
        json_object_set_new(targets, name,
                            json_pack("{so ss}", "label", json_text(name), "type", type));
}

static json_t *list_targets(const text_list *names, const char *begun, bool are_members)
{
    json_t *by_name = json_object(), *targets = json_array(), *target;
    ARRAY_EACH (name, names)
        add_target(by_name, *name, begun, are_members ? "property" : "variable");
    for (size_t i = 0; !are_members && console_command_name(i); i++) {
        char *name = format_text("$%s", console_command_name(i));
        add_target(by_name, name, begun, "function");
        free(name);
    }
    const char *name;
    json_object_foreach (by_name, name, target)
        json_array_append(targets, target);
    json_decref(by_name);
    return targets;
}

static bool complete(struct adapter *adapter, struct dap_request *request)
{
    const char *text = string_member(request->arguments, "text");
    struct evaluation owner = {.is_global = !int_member(request->arguments, "frameId")};
    if (!dap_chosen_frame(adapter, request, &owner.frame))
        return false;
    if (!text)
        return fail_as(&request->error, ERROR_INVALID, "completions needs a text");
    char *chain = chain_before(text, dap_read_spot(adapter, request->arguments));
    char *dot = strrchr(chain, '.');
    if (dot) {
        *dot = 0;
        owner.expression = chain;
    }
    // A half-typed expression is often wrong, and then there is just nothing to offer.
    text_list names = {0};
    bool fine = debugger_member_names(adapter->debugger, owner, &names, &request->error) ||
                request->error.code == ERROR_INVALID;
    if (fine)
        dap_respond(adapter, request,
                    json_pack("{so}", "targets", list_targets(&names, dot ? dot + 1 : chain, dot)));
    text_list_free(&names);
    free(chain);
    return fine;
}

const struct dap_command dap_evaluation_commands[] = {
    {.name = "evaluate", .handle = evaluate},
    {.name = "completions", .handle = complete},
    {0},
};
