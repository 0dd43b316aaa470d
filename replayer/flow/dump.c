#include "replayer/flow/dump.h"

#include <inttypes.h>

static void dump_value(const struct flow *flow, const struct flow_operation *operation, FILE *file)
{
    union flow_bits value = operation->value;
    if (operation->type == FLOW_UNDEFINED || operation->type == FLOW_NULL) {
        fputs(operation->type == FLOW_NULL ? " = null" : " = undefined", file);
    } else if (operation->type == FLOW_BOOLEAN) {
        fputs(value.integer ? " = true" : " = false", file);
    } else if (operation->type == FLOW_INTEGER) {
        fprintf(file, " = %" PRId64, value.integer);
    } else if (operation->type == FLOW_FLOAT || operation->type == FLOW_SINGLE) {
        fprintf(file, " = %g", value.real);
    } else if (operation->type == FLOW_STRING) {
        fprintf(file, " = \"%.40s\"(%u)", flow->texts + value.text, value.length);
    } else if (operation->type == FLOW_OBJECT) {
        fprintf(file, " = %s@%" PRIu64, flow->texts + flow->objects[value.object].class,
                value.object);
    }
}

void flow_dump(const struct flow *flow, FILE *file)
{
    static const char *const kinds[FLOW_KINDS] = {
        "unseen", "constant",  "make",   "compute", "assign", "read",   "write", "call",
        "enter",  "parameter", "return", "result",  "resume", "branch", "throw", "catch"};
    static const char *const roles[FLOW_ROLES] = {"same", "operand", "holder",
                                                  "key",  "callee",  "call"};
    fprintf(file, "goal: first %u, frame %u, value %u\n", flow->goal.first, flow->goal.frame,
            flow->goal.value);
    for (uint32_t index = 1; index < flow->operation_count; index++) {
        const struct flow_operation *operation = &flow->operations[index];
        const struct flow_function *function = flow_function_of(flow, index);
        const struct flow_stretch *stretch = flow_stretch_of(flow, index);
        if (stretch->first == index)
            fprintf(file, "-- event %" PRIu64 " task %" PRIu64 " attempt %" PRIu64 "%s\n",
                    stretch->event, stretch->task, stretch->attempt,
                    stretch->follows_gap ? " gap" : "");
        fprintf(file, "%u %s %s:%d s%u f%u %s %s", index, function->is_users ? "U" : "L",
                flow->texts + function->name, flow->sites[operation->site].line + 1,
                operation->site, operation->frame, kinds[operation->kind],
                flow->texts + operation->name);
        if (operation->object || operation->key)
            fprintf(file, " @%u[%" PRIu64 "]", operation->object, operation->key);
        dump_value(flow, operation, file);
        struct flow_inputs inputs = flow_inputs_of(flow, index);
        for (size_t i = 0; i < inputs.count; i++)
            fprintf(file, " %s:%u", roles[inputs.items[i].role],
                    (unsigned)inputs.items[i].operation);
        fputc('\n', file);
    }
}
