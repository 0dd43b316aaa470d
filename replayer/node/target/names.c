// Keeps the names of each script that has been asked about. See replayer/node/names/.
#include "base/log.h"
#include "replayer/node/target/target.h"

#include <stdlib.h>

// A runner that wraps a module's text moves its start, so that the map still fits.
static struct spot start_of(const struct script *script)
{
    json_t *description = script->description ? json_parse_loosely(script->description) : NULL;
    struct spot start = {.line = int_member(description, "startLine"),
                         .column = int_member(description, "startColumn")};
    json_decref(description);
    return start;
}

// Gives NULL if the text cannot be had.
static struct names *names_of_script(struct target *target, int id)
{
    struct node_target *node = node_target(target);
    const struct script *script = scripts_find(&target->scripts, id);
    if (!script)
        return NULL;
    ARRAY_EACH (known, &node->names)
        if (known->code == script->code)
            return known->names;
    struct error error;
    json_t *text;
    if (!RETRY_IF_KILLED(&error, text = node_script_text(target, id, &error))) {
        LOG("debugger", "script %d keeps its compiled names: error %d", id, error.code);
        return NULL;
    }
    struct names *names = names_open(script->code, text, start_of(script));
    json_decref(text);
    ARRAY_PUSH(&node->names, (struct named_code){.code = script->code, .names = names});
    return names;
}

struct names *node_names(struct target *target, int script)
{
    const struct code *code = scripts_code(&target->scripts, script);
    return code && code->originals.count ? names_of_script(target, script) : NULL;
}

bool node_has_maps(const struct target *target)
{
    ARRAY_EACH (code, &target->scripts.codes)
        if ((*code)->originals.count)
            return true;
    return false;
}

char *node_compile_expression(struct target *target, struct location location, const char *written,
                              bool is_mapped)
{
    return names_compile(node_names(target, location.script), location.spot, written, is_mapped);
}

written_name_list node_used_variables(struct target *target, struct location location)
{
    return names_used_at(names_of_script(target, location.script), location.spot);
}

void node_forget_names(struct node_target *node)
{
    ARRAY_EACH (known, &node->names)
        names_close(known->names);
    ARRAY_FREE(&node->names);
}
