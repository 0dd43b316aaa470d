#include "replayer/target/values.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void value_free(struct value *value)
{
    free(value->type);
    free(value->text);
    free(value->plain);
    *value = (struct value){0};
}

void value_list_free(value_list *values)
{
    ARRAY_EACH (value, values)
        value_free(value);
    ARRAY_FREE(values);
}

void variable_list_free(variable_list *variables)
{
    ARRAY_EACH (variable, variables) {
        free(variable->name);
        value_free(&variable->value);
    }
    ARRAY_FREE(variables);
}

void scope_list_free(scope_list *scopes)
{
    ARRAY_EACH (scope, scopes)
        free(scope->title);
    ARRAY_FREE(scopes);
}

void stack_list_free(stack_list *stacks)
{
    ARRAY_EACH (stack, stacks) {
        ARRAY_EACH (frame, &stack->frames)
            free(frame->name);
        free(stack->frames.items);
        free(stack->thread_name);
    }
    ARRAY_FREE(stacks);
}

bool value_name_is_identifier(const char *name)
{
    for (const char *at = name + (*name == '#'); *at; at++)
        if (isascii(*at) && !isalnum((unsigned char)*at) && !strchr("_$", *at))
            return false;
    return *name && !isdigit((unsigned char)*name);
}
