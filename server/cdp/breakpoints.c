// The requests that make settings. The librarian checks each, and answers for it.
#include "base/json_text.h"
#include "server/cdp/session.h"

#include <stdlib.h>
#include <string.h>

void settings_will_change(struct session *session, enum purpose purpose)
{
    forecast_stop(session);
    if (session->scene.cursor)
        cursor_settings_changed(session->scene.cursor, purpose);
}

static char *check_setting(struct session *session, const struct request *request)
{
    if (session->settings.list.count < MAX_SETTINGS)
        return librarian_answer(session, request);
    reply_error(session, request, CDP_FAILED, "there are too many breakpoints and settings");
    return NULL;
}

static struct setting setting_of(const struct request *request, enum setting_kind kind, char *key)
{
    return (struct setting){request->client, kind, key, copy_text(request->text),
                            json_incref((json_t *)request->params)};
}

// Each frontend sends these as it attaches, which must not undo what another has chosen.
static bool asks_for_default(const json_t *params)
{
    const char *state = string_member(params, "state");
    const json_t *list = json_object_get(params, "patterns");
    list = list ? list : json_object_get(params, "positions");
    return (state && !strcmp(state, "none")) || flag_member(params, "active") ||
           json_is_false(json_object_get(params, "skip")) ||
           (list && !json_array_size(list) && !flag_member(params, "skipAnonymous"));
}

static void keep_setting(struct session *session, const struct request *request,
                         enum setting_kind kind)
{
    char *answer = check_setting(session, request);
    if (!answer)
        return;
    const char *script = string_member(request->params, "scriptId");
    char *key = format_text("%s %s", request->method, script ? script : "");
    const struct setting *old = settings_find(&session->settings, request->client, key);
    bool is_default = asks_for_default(request->params);
    if (old || !is_default)
        settings_will_change(session, kind == SETTING_HIDES ? FOR_WALKING : FOR_PAUSING);
    settings_remove(&session->settings, old);
    if (!is_default) {
        struct setting setting = setting_of(request, kind, copy_text(key));
        setting.names_script = script;
        setting.is_editors = client_of(session, request->client)->adapter;
        settings_put(&session->settings, setting);
    }
    send_text(session, request->client, answer);
    free(key);
    free(answer);
}

void set_pausing(struct session *session, const struct request *request)
{
    keep_setting(session, request, SETTING_PAUSES);
}

void set_hiding(struct session *session, const struct request *request)
{
    keep_setting(session, request, SETTING_HIDES);
}

// A scout may start before the script is loaded, when its id means nothing yet. Its hash does.
static json_t *place_of(const struct session *session, const json_t *params)
{
    const json_t *location = json_object_get(params, "location");
    const struct code *code = scripts_code(&session->scripts, inspector_location(location).script);
    struct spot spot = inspector_spot(code ? location : params);
    json_t *place = json_pack("{si si}", "lineNumber", spot.line, "columnNumber", spot.column);
    if (code)
        json_object_set_new(place, "scriptHash", json_string(code->hash));
    static const char *const selectors[] = {"url", "urlRegex", "scriptHash"};
    for (size_t i = 0; !code && i < COUNT_OF(selectors); i++)
        json_object_set(place, selectors[i], json_object_get(params, selectors[i]));
    return place;
}

static void keep_breakpoint(struct session *session, const struct request *request, const char *id)
{
    struct setting setting = setting_of(request, SETTING_BREAKPOINT, copy_text(id));
    setting.place = place_of(session, request->params);
    setting.names_script = json_object_get(request->params, "location");
    settings_will_change(session, FOR_PAUSING);
    settings_put(&session->settings, setting);
}

// An editor's breakpoints on two lines, or on a line and a function, may come to the same place.
// So its id has a serial number and a space before V8's.
static void keep_for_editor(struct session *session, const struct request *request, const char *id)
{
    char *key = format_text("%u %s", ++session->editor_breakpoints_ever, id);
    keep_breakpoint(session, request, key);
    reply(session, request, json_pack("{so}", "breakpointId", json_take_text(key)));
}

void set_breakpoint(struct session *session, const struct request *request)
{
    char *answer = check_setting(session, request);
    json_t *parsed = answer ? json_parse_loosely(answer) : NULL;
    const char *id = string_member(json_object_get(parsed, "result"), "breakpointId");
    if (id)
        librarian_forget(session, id);
    if (id && client_of(session, request->client)->adapter) {
        keep_for_editor(session, request, id);
    } else if (id && !settings_find(&session->settings, request->client, id)) {
        keep_breakpoint(session, request, id);
        send_text(session, request->client, answer);
    } else if (answer) {
        reply_error(session, request, CDP_FAILED,
                    "Breakpoint at specified location already exists."); // DevTools knows the words
    }
    json_decref(parsed);
    free(answer);
}

void remove_breakpoint(struct session *session, const struct request *request)
{
    const char *id = string_member(request->params, "breakpointId");
    const struct setting *old = id ? settings_find(&session->settings, request->client, id) : NULL;
    if (old) {
        settings_will_change(session, FOR_PAUSING);
        if (!client_of(session, request->client)->adapter)
            settings_note_removal(&session->settings, old, request->text);
        settings_remove(&session->settings, old);
    }
    ask_librarian(session, request);
    note_leap(session);
}

void go_back_to_location(struct session *session, const struct request *request)
{
    static const char key[] = "for one move";
    const json_t *location = json_object_get(request->params, "location");
    if (!scripts_code(&session->scripts, inspector_location(location).script)) {
        reply_error(session, request, CDP_BAD_PARAMETERS, "there is no such script");
        return;
    }
    char *text =
        inspector_request_text("Debugger.setBreakpoint", json_pack("{sO}", "location", location));
    keep_breakpoint(session, &(struct request){request->client, text, .params = request->params},
                    key);
    free(text);
    reply_empty(session, request);
    make_move(session, (struct cursor_move){BACK_TO_PAUSE}, NULL);
    settings_will_change(session, FOR_PAUSING);
    settings_remove(&session->settings, settings_find(&session->settings, request->client, key));
}
