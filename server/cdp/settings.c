#include "server/cdp/settings.h"

#include "base/json_text.h"

#include <stdlib.h>
#include <string.h>

static const char *condition_of(const struct setting *breakpoint)
{
    const char *condition = string_member(breakpoint->params, "condition");
    return condition ? condition : "";
}

static bool can_pause(const struct setting *setting)
{
    return setting->place && !starts_with(condition_of(setting), ONLY_LOGS);
}

static bool can_log(const struct setting *setting)
{
    return setting->place && strstr(condition_of(setting), "console.");
}

static bool is_off_switch(const struct setting *setting)
{
    return starts_with(setting->key, "Debugger.setBreakpointsActive");
}

static char *breakpoint_request(const json_t *place, char *condition)
{
    json_t *params = json_deep_copy(place);
    json_object_set_new(params, "condition", json_take_text(condition));
    return inspector_request_text("Debugger.setBreakpointByUrl", params);
}

char *logging_request(const json_t *place, const char *statements)
{
    return breakpoint_request(
        place, format_text(LOGPOINT_MARK
                           "{ const $said = [null], $say = (...words) => { $said.push(...words) };"
                           "const console = { log: $say, info: $say, debug: $say, dir: $say,"
                           "warn: $say, error: $say };"
                           "try { %s\n} catch ($error) { $say(`${$error}`) } $said }",
                           statements));
}

// A condition may be any statements, and may throw. Takes the first, which may be NULL.
static char *either_condition(char *first, const char *second)
{
    if (first && (!*first || !strcmp(first, second)))
        return first;
    char *both = first && *second ? json_finish(json_pack("[ss]", first, second)) : NULL;
    char *either =
        both ? format_text("%s.some($code => { try { return eval($code) } catch {} })", both)
             : copy_text(second);
    free(both);
    free(first);
    return either;
}

static void merge_breakpoints(struct settings *settings, const json_t *place)
{
    struct setting *first = NULL;
    char *condition = NULL;
    struct buffer statements = {0};
    ARRAY_EACH (setting, &settings->list) {
        if (!json_equal(setting->place, place))
            continue;
        first = !first || (first->names_script && !setting->names_script) ? setting : first;
        free(setting->pausing_request);
        free(setting->logging_request);
        setting->pausing_request = setting->logging_request = NULL;
        const char *own = condition_of(setting);
        if (can_pause(setting))
            condition = either_condition(condition, own);
        if (can_log(setting) && !(statements.size && strstr((char *)statements.data, own))) {
            buffer_append(&statements, own, strlen(own));
            buffer_append(&statements, "\n;", 2);
        }
    }
    if (condition)
        first->pausing_request = breakpoint_request(place, condition);
    if (first && statements.size)
        first->logging_request = logging_request(place, (char *)statements.data);
    free(statements.data);
}

static void note_change(struct settings *settings, const struct setting *setting)
{
    if (setting->place)
        merge_breakpoints(settings, setting->place);
    settings->logging_edition += can_log(setting);
}

struct setting *settings_find(const struct settings *settings, uint64_t client, const char *key)
{
    ARRAY_EACH (setting, &settings->list)
        if (setting->client == client && strcmp(setting->key, key) == 0)
            return setting;
    return NULL;
}

void settings_remove(struct settings *settings, const struct setting *setting)
{
    if (!setting)
        return;
    struct setting old = *setting, *list = settings->list.items;
    size_t index = (size_t)(setting - list);
    memmove(list + index, list + index + 1, (--settings->list.count - index) * sizeof *list);
    note_change(settings, &old);
    free(old.key);
    free(old.request);
    free(old.pausing_request);
    free(old.logging_request);
    json_decref(old.params);
    json_decref(old.place);
}

void settings_put(struct settings *settings, struct setting setting)
{
    settings_remove(settings, settings_find(settings, setting.client, setting.key));
    ARRAY_PUSH(&settings->list, setting);
    note_change(settings, &setting);
}

void settings_remove_client(struct settings *settings, uint64_t client)
{
    for (size_t i = settings->list.count; i--;)
        if (settings->list.items[i].client == client)
            settings_remove(settings, &settings->list.items[i]);
}

void settings_forget_scripts(struct settings *settings)
{
    settings_forget_removals(settings);
    for (size_t i = settings->list.count; i--;)
        if (settings->list.items[i].names_script)
            settings_remove(settings, &settings->list.items[i]);
}

void settings_note_removal(struct settings *settings, const struct setting *breakpoint,
                           const char *request)
{
    if (can_pause(breakpoint) && settings->removals.count < MAX_SETTINGS) {
        ARRAY_PUSH(&settings->removals, copy_text(breakpoint->request));
        ARRAY_PUSH(&settings->removals, copy_text(request));
    }
}

// One that has been set again since is left alone.
bool settings_repeat_removals(const struct settings *settings, struct replica *scout,
                              struct error *error)
{
    for (size_t i = 0; i < settings->removals.count; i += 2) {
        char *answer;
        if (!inspector_ask(scout, settings->removals.items[i], &answer, (struct observer){0},
                           error))
            return false;
        bool set = !inspector_is_refusal(answer);
        free(answer);
        if (set && !inspector_tell(scout, settings->removals.items[i + 1], error))
            return false;
    }
    return true;
}

void settings_forget_removals(struct settings *settings)
{
    text_list_free(&settings->removals);
    settings->removals = (text_list){0};
}

static const char *request_for(const struct setting *setting, enum purpose purpose)
{
    if (purpose == FOR_LOGGING)
        return setting->logging_request;
    if (purpose == FOR_WALKING && setting->kind != SETTING_HIDES)
        return NULL;
    return setting->place ? setting->pausing_request : setting->request;
}

// V8's patterns never hide the scripts of Node's start-up snapshot. A step forward in CDP keeps
// that habit, so as to pause where a live one would.
static bool hides_runtime(const struct setting *setting, enum purpose purpose)
{
    return setting->kind == SETTING_HIDES && (setting->is_editors || purpose == FOR_WALKING) &&
           strstr(setting->request, "^node:");
}

bool settings_brief(const struct settings *settings, struct replica *scout, enum purpose purpose,
                    struct error *error)
{
    ARRAY_EACH (setting, &settings->list) {
        const char *request = request_for(setting, purpose);
        if (request && hides_runtime(setting, purpose) &&
            !replica_run(scout, (struct message){REQUEST_HIDE_RUNTIME}, NULL, (struct observer){0},
                         error))
            return false;
        if (request && !inspector_tell(scout, request, error))
            return false;
    }
    return true;
}

// Those that are set by URL or hash in one place have one id, so it must stand for all of them.
static const char *naming_request(const struct setting *setting)
{
    if (!setting->names_script)
        return setting->pausing_request;
    return can_pause(setting) ? setting->request : NULL;
}

bool settings_name_breakpoints(const struct settings *settings, struct replica *viewer,
                               struct error *error)
{
    ARRAY_EACH (setting, &settings->list)
        if (naming_request(setting) && !inspector_tell(viewer, naming_request(setting), error))
            return false;
    return true;
}

bool settings_have_logpoints(const struct settings *settings)
{
    bool any = false, off = false;
    ARRAY_EACH (setting, &settings->list) {
        any |= setting->logging_request != NULL;
        off |= is_off_switch(setting);
    }
    return any && !off;
}

// Its positions are where ignoring starts and stops, in turn.
bool settings_ignore(const struct settings *settings, const char *script, struct spot spot)
{
    ARRAY_EACH (setting, &settings->list) {
        const char *id = string_member(setting->params, "scriptId");
        if (setting->kind != SETTING_HIDES || !id || strcmp(id, script) != 0)
            continue;
        json_t *position;
        size_t index, passed = 0;
        json_array_foreach (json_object_get(setting->params, "positions"), index, position)
            passed += compare_spots(inspector_spot(position), spot) <= 0;
        if (passed % 2)
            return true;
    }
    return false;
}
