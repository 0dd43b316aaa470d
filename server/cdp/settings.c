#include "server/cdp/settings.h"

#include "server/cdp/message.h"

#include <stdlib.h>
#include <string.h>

static void remove_at(struct settings *settings, size_t index)
{
    struct setting *setting = &settings->list.items[index];
    free(setting->key);
    free(setting->request);
    free(setting->scout_request);
    memmove(setting, setting + 1, (--settings->list.count - index) * sizeof *setting);
}

static struct setting *find(struct settings *settings, const char *key)
{
    ARRAY_EACH (setting, &settings->list)
        if (strcmp(setting->key, key) == 0)
            return setting;
    return NULL;
}

void settings_put(struct settings *settings, struct setting setting)
{
    const struct setting *old = find(settings, setting.key);
    if (old)
        remove_at(settings, (size_t)(old - settings->list.items));
    ARRAY_PUSH(&settings->list, setting);
}

void settings_remove(struct settings *settings, const char *breakpoint, const char *request)
{
    const struct setting *old = find(settings, breakpoint);
    if (!old || old->kind != SETTING_BREAKPOINT)
        return;
    if (settings->removals.count < MAX_SETTINGS) {
        ARRAY_PUSH(&settings->removals, copy_text(old->request));
        ARRAY_PUSH(&settings->removals, copy_text(request));
    }
    remove_at(settings, (size_t)(old - settings->list.items));
}

// One that has been set again since is left alone.
bool settings_repeat_removals(const struct settings *settings, struct replica *scout,
                              struct error *error)
{
    for (size_t i = 0; i < settings->removals.count; i += 2) {
        char *answer;
        if (!inspect(scout, settings->removals.items[i], &answer, (struct observer){0}, error))
            return false;
        bool set = !is_error_reply(answer);
        free(answer);
        if (set && !instruct(scout, settings->removals.items[i + 1], error))
            return false;
    }
    return true;
}

void settings_forget_removals(struct settings *settings)
{
    text_list_free(&settings->removals);
    settings->removals = (text_list){0};
}

static void remove_breakpoint(struct replica *librarian, const char *id)
{
    json_t *request = json_pack("{si ss s{ss}}", "id", 0, "method", "Debugger.removeBreakpoint",
                                "params", "breakpointId", id);
    char *text = json_dumps(request, JSON_COMPACT);
    struct error ignored; // the next question to the librarian meets it again
    if (text && librarian)
        instruct(librarian, text, &ignored);
    free(text);
    json_decref(request);
}

void settings_remove_client(struct settings *settings, uint64_t client, struct replica *librarian)
{
    for (size_t i = settings->list.count; i--;) {
        const struct setting *setting = &settings->list.items[i];
        if (setting->client != client)
            continue;
        if (setting->kind == SETTING_BREAKPOINT)
            remove_breakpoint(librarian, setting->key);
        remove_at(settings, i);
    }
}

bool settings_apply(const struct settings *settings, struct replica *replica, unsigned kinds,
                    bool is_scout, struct error *error)
{
    ARRAY_EACH (setting, &settings->list) {
        const char *request =
            is_scout && setting->scout_request ? setting->scout_request : setting->request;
        if ((setting->kind & kinds) && !instruct(replica, request, error))
            return false;
    }
    return true;
}
