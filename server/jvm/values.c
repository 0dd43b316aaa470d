// Values, as V8 would describe them. An object's id is "NUMBER:FIRST:COUNT", with the elements that
// it stands for, and a scope's is "frame:THREAD.DEPTH:STATIC".
#include "base/json_text.h"
#include "server/cdp/interrupt.h"
#include "server/jvm/jvm.h"

#include <inttypes.h>
#include <stdlib.h>

// A longer array opens into ranges.
enum { RANGE = 100, ANSWER_MS = 10000 };

struct harvest {
    json_t *properties;
    char *fault;
};

struct jvm_query jvm_frame_of(const struct jvm_scene *jvm, const json_t *params)
{
    const char *id = string_member(params, "callFrameId");
    return id ? (struct jvm_query){.thread = (int32_t)strtol(id, NULL, 10),
                                   (int32_t)frame_number(params)}
              : jvm->top;
}

static json_t *describe_object(const char *class, json_t *description, uint64_t id, uint64_t first,
                               uint64_t count)
{
    return json_pack("{ss so so so}", "type", "object", "className", json_text(class),
                     "description", description, "objectId",
                     json_sprintf("%" PRIu64 ":%" PRIu64 ":%" PRIu64, id, first, count));
}

static json_t *describe_value(struct message report, const char *type, const char *text)
{
    if (report.value.object)
        return describe_object(type, json_text(text), report.value.object, 0,
                               report.value.length & INT32_MAX);
    if (!strcmp(type, "java.lang.String"))
        return json_pack("{ss so}", "type", "string", "value", json_text(text));
    if (!strcmp(type, "null"))
        return json_pack("{ss ss sn}", "type", "object", "subtype", "null", "value");
    if (!strcmp(type, "void"))
        return json_pack("{ss}", "type", "undefined");
    return json_pack("{ss so* so}", "type",
                     !strcmp(text, "true") || !strcmp(text, "false") ? "boolean" : "number",
                     "value", json_loads(text, JSON_DECODE_ANY, NULL), "description",
                     json_text(text));
}

static void add_property(json_t *properties, json_t *name, json_t *value)
{
    json_array_append_new(properties, json_pack("{so so sb sb sb sb}", "name", name, "value", value,
                                                "writable", false, "configurable", false,
                                                "enumerable", true, "isOwn", true));
}

static void hear_value(void *context, struct message report, const void *data)
{
    struct harvest *harvest = context;
    if (report.type == JVM_RESPONSE_FAULT && !harvest->fault)
        harvest->fault = copy_text(data);
    else if (report.type == JVM_RESPONSE_VALUE)
        add_property(harvest->properties, json_text(data),
                     describe_value(report, jvm_response_text(report, data, 0, 1),
                                    jvm_response_text(report, data, 0, 2)));
}

// A call that never ends takes the viewer with it, and the session then makes another.
static bool gather(struct session *session, enum jvm_request_type order, struct jvm_query query,
                   const char *expression, struct harvest *harvest, struct error *error)
{
    *harvest = (struct harvest){json_array()};
    if (!session->viewer)
        return fail(error, "the replay is not paused anywhere");
    replica_limit_time(session->viewer, ANSWER_MS);
    interrupt_allow();
    bool fine =
        jvm_ask(session->viewer,
                (struct message){.type = order, .inspect.generation = session->scene.jvm->era},
                query, expression, (struct observer){hear_value, harvest}, error);
    interrupt_forbid();
    replica_limit_time(session->viewer, 0);
    if (fine)
        return true;
    replica_free(session->viewer);
    session->viewer = NULL;
    return fail(error,
                "that was cut short, or ended its copy of the process; the recording is unharmed");
}

static void harvest_free(struct harvest *harvest)
{
    json_decref(harvest->properties);
    free(harvest->fault);
}

static json_t *work_out(struct session *session, struct jvm_query query, const char *expression,
                        struct error *error)
{
    struct harvest harvest;
    json_t *result = NULL;
    if (gather(session, JVM_REQUEST_EVALUATE, query, expression, &harvest, error))
        result = json_pack("{sO*}", "result",
                           json_object_get(json_array_get(harvest.properties, 0), "value"));
    if (result && harvest.fault) {
        json_t *thrown = json_pack("{ss ss ss so}", "type", "object", "subtype", "error",
                                   "className", "Error", "description", json_text(harvest.fault));
        json_object_update_new(result, json_pack("{so s{si ss si si sO}}", "result", thrown,
                                                 "exceptionDetails", "exceptionId", 0, "text",
                                                 "reprise:", "lineNumber", 0, "columnNumber", 0,
                                                 "exception", thrown));
    }
    harvest_free(&harvest);
    return result;
}

json_t *jvm_evaluate(struct session *session, const struct request *request, struct error *error)
{
    const char *expression = string_member(request->params, "expression");
    struct jvm_query query = jvm_frame_of(session->scene.jvm, request->params);
    query.licence = flag_member(request->params, "throwOnSideEffect") ? WITHOUT_CALLS : WITH_CALLS;
    return work_out(session, query, expression && *expression ? expression : " ", error);
}

json_t *jvm_check_syntax(struct session *session, const struct request *request,
                         struct error *error)
{
    char *condition, *expressions;
    jvm_split_condition(string_member(request->params, "expression"), &condition, &expressions);
    char *both =
        format_text("%s%s%s", condition, *condition && *expressions ? "," : "", expressions);
    json_t *result = work_out(session, (struct jvm_query){.licence = ONLY_PARSE}, both, error);
    json_object_del(result, "result");
    free(both);
    free(condition);
    free(expressions);
    return result;
}

json_t *jvm_thrown(struct session *session)
{
    json_t *result =
        work_out(session, (struct jvm_query){.licence = WITHOUT_CALLS}, NULL, &(struct error){0});
    json_t *thrown = json_incref(json_object_get(result, "result"));
    json_decref(result);
    return thrown;
}

static json_t *list_ranges(struct jvm_query query)
{
    json_t *properties = json_array();
    int64_t width = RANGE, end = (int64_t)query.first + query.count;
    while (width * RANGE < query.count)
        width *= RANGE;
    for (int64_t first = query.first; first < end; first += width) {
        int64_t count = end - first < width ? end - first : width;
        add_property(properties,
                     json_sprintf("[%" PRId64 " … %" PRId64 "]", first, first + count - 1),
                     describe_object("Range", json_string(""), query.object, (uint64_t)first,
                                     (uint64_t)count));
    }
    return properties;
}

static int32_t take_number(char **at)
{
    return **at ? (int32_t)(strtoul(*at + 1, at, 10) & INT32_MAX) : 0;
}

static struct jvm_query query_for(const char *id)
{
    static const char scope[] = "frame";
    struct jvm_query query = {0};
    char *at = (char *)id + (starts_with(id, scope) ? strlen(scope) : 0);
    if (at > id) {
        query.thread = take_number(&at);
        query.frame = take_number(&at);
    } else {
        query.object = strtoull(id, &at, 10) ?: UINT64_MAX;
    }
    query.first = take_number(&at);
    query.count = take_number(&at);
    return query;
}

json_t *jvm_properties(struct session *session, const struct request *request, struct error *error)
{
    struct jvm_query query = query_for(string_member(request->params, "objectId") ?: "");
    if (flag_member(request->params, "accessorPropertiesOnly"))
        return json_pack("{s[]}", "result");
    if (query.count > RANGE)
        return json_pack("{so}", "result", list_ranges(query));
    struct harvest harvest;
    bool fine = gather(session, JVM_REQUEST_VALUES, query, NULL, &harvest, error) &&
                (!harvest.fault || fail(error, "%s", harvest.fault));
    json_t *result = fine ? json_pack("{sO}", "result", harvest.properties) : NULL;
    harvest_free(&harvest);
    return result;
}
