// Gives the variables of a stack's frames the names that the user wrote, and adds to each frame
// those from outside its function that the function uses.
#include "replayer/node/queries/queries.h"

// Each value beside the locals may cost a fork, so a stack gets only this many, from the top down.
enum { MOST_READINGS = 200 };

struct completion {
    struct target *target;
    struct replica *replica;
    struct error *error;
    int readings;

    size_t frame;     // the index of the one whose turn it is
    json_t *values;   // of that frame, by their written names
    const char *name; // of the value that is being read
};

static void take_value(void *context, struct message response, const void *data)
{
    const struct completion *completion = context;
    size_t offset = 0;
    if (response.type != RESPONSE_VARIABLE)
        return;
    js_next_text(response, data, &offset);
    answer_add_local(completion->values, completion->name, js_next_text(response, data, &offset));
}

static bool read_value(struct completion *completion, const struct written_name *written)
{
    if (json_object_get(completion->values, written->name) || completion->readings == MOST_READINGS)
        return true;
    completion->readings++;
    completion->name = written->name;
    char *expression = written->member
                           ? format_text("%s[\"%s\"]", written->variable, written->member)
                           : copy_text(written->variable);
    struct message request = {.type = REQUEST_OUTER_VALUE,
                              .size = (uint32_t)strlen(expression),
                              .frame = completion->frame};
    struct observer observer = {.handle = take_value, .context = completion};
    bool ok = replica_run(completion->replica, request, expression, observer, completion->error);
    free(expression);
    return ok;
}

// A local that is yet to be initialised has an empty preview, and only hides any outer namesake.
static bool add_locals(struct completion *completion, json_t *locals, struct names *names,
                       struct spot spot)
{
    bool ok = true;
    const char *variable;
    json_t *preview;
    json_object_foreach (locals, variable, preview) {
        if (!json_string_length(preview))
            continue;
        written_name_list list = names_of_variable(names, spot, spot, variable);
        ARRAY_EACH (written, &list) {
            if (written->member)
                ok = ok && read_value(completion, written);
            else
                answer_add_local(completion->values, written->name, json_string_value(preview));
        }
        written_name_list_free(&list);
    }
    return ok;
}

static bool add_outer_variables(struct completion *completion, struct location location)
{
    bool ok = true;
    written_name_list used = node_used_variables(completion->target, location);
    ARRAY_EACH (written, &used)
        ok = ok && read_value(completion, written);
    written_name_list_free(&used);
    return ok;
}

static bool complete_frame(struct completion *completion, const struct js_frame *frame)
{
    struct function_info function = frame->function;
    struct location location = {.script = function.script,
                                .spot = {.line = function.line, .column = function.column}};
    bool is_users = js_url_is_users(string_member(frame->json, "url"));
    struct names *names = is_users ? node_names(completion->target, function.script) : NULL;
    completion->values = json_object();
    bool ok =
        add_locals(completion, json_object_get(frame->json, "locals"), names, location.spot) &&
        (!is_users || add_outer_variables(completion, location));
    json_object_set_new(frame->json, "locals", completion->values);
    return ok;
}

bool js_frames_complete(struct target *target, struct replica *replica, const js_frame_list *frames,
                        struct error *error)
{
    struct completion completion = {.target = target, .replica = replica, .error = error};
    for (; completion.frame < frames->count; completion.frame++)
        if (!complete_frame(&completion, &frames->items[completion.frame]))
            return false;
    return true;
}
