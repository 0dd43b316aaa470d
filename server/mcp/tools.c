#include "server/mcp/tools.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

// A tool has these beside its query's parameters.
static const struct query_parameter recording = {
    .name = "recording", .help = "the path of a .reprise file", .is_required = true};
static const struct query_parameter other = {
    .name = "other", .help = "the path of the second .reprise file", .is_required = true};
static const struct query_parameter offset = {.name = "offset",
                                              .type = PARAMETER_NUMBER,
                                              .counts_from_zero = true,
                                              .help = "where to go on in an answer that was cut"};
static const struct query_parameter page_size = {
    .name = "maxBytes", .type = PARAMETER_NUMBER, .help = "how much of the answer to give"};

typedef ARRAY(const struct query_parameter *) parameter_list;

static parameter_list parameters_of(const struct query *query)
{
    parameter_list list = {0};
    ARRAY_PUSH(&list, &recording);
    if (query->takes_two_recordings)
        ARRAY_PUSH(&list, &other);
    for (const struct query_parameter *each = query->parameters; each->name; each++)
        ARRAY_PUSH(&list, each);
    ARRAY_PUSH(&list, &offset);
    ARRAY_PUSH(&list, &page_size);
    return list;
}

static int least_of(const struct query_parameter *parameter)
{
    if (parameter == &page_size)
        return MCP_SMALLEST_PAGE;
    return parameter->counts_from_zero ? 0 : 1;
}

static int most_of(const struct query_parameter *parameter)
{
    return parameter == &page_size ? MCP_LARGEST_PAGE : INT_MAX;
}

// Describing

static json_t *type_of(const struct query_parameter *parameter)
{
    switch (parameter->type) {
    case PARAMETER_TEXTS:
        return json_pack("{ss s{ss}}", "type", "array", "items", "type", "string");
    case PARAMETER_FLAG:
        return json_pack("{ss}", "type", "boolean");
    case PARAMETER_NUMBER:
    case PARAMETER_DURATION:
        return json_pack("{ss si}", "type", "integer", "minimum", least_of(parameter));
    default:
        return json_pack("{ss}", "type", "string");
    }
}

static json_t *schema_of(const struct query_parameter *parameter)
{
    const char *remark = "";
    if (parameter->type == PARAMETER_DURATION)
        remark = "; a number of milliseconds";
    else if (parameter->type == PARAMETER_OUTPUT)
        remark = "; the path of a file that does not exist yet";
    json_t *schema = type_of(parameter);
    json_object_set_new(schema, "description",
                        json_sprintf("%s%s", parameter->help ?: parameter->name, remark));
    if (parameter == &page_size)
        json_object_update_new(
            schema, json_pack("{si si}", "maximum", MCP_LARGEST_PAGE, "default", MCP_USUAL_PAGE));
    return schema;
}

static json_t *description_of(const struct query *query)
{
    char *text = format_text("%s. %s", query->summary, query->description);
    for (char *at = strchr(text, '\n'); at; at = strchr(at, '\n'))
        *at = ' ';
    *text = (char)toupper((unsigned char)*text);
    return json_take_text(text);
}

static json_t *describe_tool(const struct query *query)
{
    json_t *properties = json_object(), *required = json_array();
    parameter_list parameters = parameters_of(query);
    ARRAY_EACH (each, &parameters) {
        json_object_set_new(properties, (*each)->name, schema_of(*each));
        if ((*each)->is_required)
            json_array_append_new(required, json_string((*each)->name));
    }
    free(parameters.items);
    json_t *schema = json_pack("{ss so so sb}", "type", "object", "properties", properties,
                               "required", required, "additionalProperties", false);
    json_t *hints = json_pack("{sb sb sb}", "readOnlyHint", !query_output_parameter(query),
                              "destructiveHint", false, "openWorldHint", false);
    return json_pack("{ss so so so}", "name", query->name, "description", description_of(query),
                     "inputSchema", schema, "annotations", hints);
}

json_t *mcp_list_tools(void)
{
    json_t *tools = json_array();
    for (const struct query *const *query = all_queries; *query; query++)
        json_array_append_new(tools, describe_tool(*query));
    return tools;
}

// Checking

static void add_name(struct buffer *names, const char *name)
{
    if (names->size)
        buffer_append(names, ", ", 2);
    buffer_append(names, name, strlen(name));
}

static bool check_name(const struct query *query, const parameter_list *parameters,
                       const char *name, struct error *error)
{
    ARRAY_EACH (each, parameters)
        if (text_is(name, (*each)->name))
            return true;
    struct buffer names = {0};
    ARRAY_EACH (each, parameters)
        add_name(&names, (*each)->name);
    fail_as(error, ERROR_INVALID, "%s has no argument \"%.100s\"; it has %s", query->name, name,
            (char *)names.data);
    free(names.data);
    return false;
}

// C would take a text to end at its first NUL.
static bool is_text(const json_t *value)
{
    return json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value);
}

static bool is_list_of_texts(const json_t *value)
{
    json_t *item;
    size_t index;
    json_array_foreach (value, index, item)
        if (!is_text(item))
            return false;
    return json_is_array(value);
}

static bool is_in_range(const struct query_parameter *parameter, const json_t *value)
{
    double number = json_number_value(value);
    return json_is_number(value) && number == floor(number) && number >= least_of(parameter) &&
           number <= most_of(parameter);
}

static bool check_type(const struct query_parameter *parameter, const json_t *value,
                       struct error *error)
{
    const char *name = parameter->name;
    switch (parameter->type) {
    case PARAMETER_TEXTS:
        return is_list_of_texts(value) ||
               fail_as(error, ERROR_INVALID, "\"%s\" must be an array of strings", name);
    case PARAMETER_FLAG:
        return json_is_boolean(value) ||
               fail_as(error, ERROR_INVALID, "\"%s\" must be true or false", name);
    case PARAMETER_NUMBER:
    case PARAMETER_DURATION:
        return is_in_range(parameter, value) ||
               fail_as(error, ERROR_INVALID, "\"%s\" must be an integer from %d to %d", name,
                       least_of(parameter), most_of(parameter));
    default:
        return is_text(value) || fail_as(error, ERROR_INVALID, "\"%s\" must be a string%s", name,
                                         json_is_string(value) ? " with no NUL in it" : "");
    }
}

// Models often give null for an argument that they mean to leave out.
static bool take_argument(const struct query_parameter *parameter, json_t *value,
                          struct tool_use *use, struct error *error)
{
    if (!value || json_is_null(value))
        return !parameter->is_required ||
               fail_as(error, ERROR_INVALID, "%s needs \"%s\": %s", use->query->name,
                       parameter->name, parameter->help ?: "see its schema");
    if (!check_type(parameter, value, error))
        return false;
    json_int_t number = (json_int_t)json_number_value(value);
    if (parameter == &offset)
        use->offset = (size_t)number;
    else if (parameter == &page_size)
        use->page_size = (size_t)number;
    else if (json_is_number(value))
        json_object_set_new(use->arguments, parameter->name, json_integer(number));
    else if (!json_is_false(value))
        json_object_set(use->arguments, parameter->name, value);
    return true;
}

static bool take_arguments(const parameter_list *parameters, const json_t *given,
                           struct tool_use *use, struct error *error)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)given, name, value)
        if (!check_name(use->query, parameters, name, error))
            return false;
    ARRAY_EACH (each, parameters)
        if (!take_argument(*each, json_object_get(given, (*each)->name), use, error))
            return false;
    return true;
}

bool mcp_read_arguments(const struct query *query, const json_t *given, struct tool_use *use,
                        struct error *error)
{
    *use =
        (struct tool_use){.query = query, .arguments = json_object(), .page_size = MCP_USUAL_PAGE};
    parameter_list parameters = parameters_of(query);
    bool is_valid = take_arguments(&parameters, given, use, error);
    free(parameters.items);
    return is_valid;
}

char *mcp_unused_arguments(const struct tool_use *use)
{
    struct buffer names = {0};
    for (const struct query_parameter *each = use->query->parameters; each->name; each++)
        if (each->type != PARAMETER_FLAG && each->type != PARAMETER_OUTPUT &&
            !json_object_get(use->arguments, each->name))
            add_name(&names, each->name);
    return (char *)names.data;
}
