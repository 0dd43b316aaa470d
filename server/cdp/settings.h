// What clients have set: breakpoints, ignored scripts and the like. They are kept as the requests
// that made them, and sent to each new scout or viewer, since checkpoints are never touched.
#pragma once

#include "replayer/node/search/cursor.h"
#include "server/cdp/message.h"

enum setting_kind { SETTING_HIDES, SETTING_PAUSES, SETTING_BREAKPOINT };

enum { MAX_SETTINGS = 10000 };

// A condition that starts with this only logs, and never holds.
#define ONLY_LOGS "/** DEVTOOLS_LOGPOINT */"

struct setting {
    uint64_t client;
    enum setting_kind kind;
    char *key; // the client's next setting with the same key replaces it
    char *request;
    json_t *params;
    bool names_script; // by its id, which means nothing in another thread
    bool is_editors;

    // V8 has room for one breakpoint in a place, so one of those there speaks for all.
    json_t *place; // the parameters by which a scout sets it
    char *pausing_request, *logging_request;
};

struct settings {
    ARRAY(struct setting) list;
    text_list removals;       // of this pause; each is a request to set, then one to remove
    unsigned logging_edition; // changes with what logpoints would say
};

// Takes all that the setting points to.
void settings_put(struct settings *settings, struct setting setting);
struct setting *settings_find(const struct settings *settings, uint64_t client, const char *key);
void settings_remove(struct settings *settings, const struct setting *setting); // or NULL
void settings_remove_client(struct settings *settings, uint64_t client);
void settings_forget_scripts(struct settings *settings);

// Removing a function's last breakpoint while paused in it can make V8's next step pass over a
// few statements. A step pauses where a live one would, so its scout sees the same removals.
void settings_note_removal(struct settings *settings, const struct setting *breakpoint,
                           const char *request);
bool settings_repeat_removals(const struct settings *settings, struct replica *scout,
                              struct error *error);
void settings_forget_removals(struct settings *settings);

bool settings_brief(const struct settings *settings, struct replica *scout, enum purpose purpose,
                    struct error *error);

// So that a viewer can name those that it stands on.
bool settings_name_breakpoints(const struct settings *settings, struct replica *viewer,
                               struct error *error);

bool settings_have_logpoints(const struct settings *settings);

// Whether a client ignores that part of a script. V8 itself only ignores whole functions.
bool settings_ignore(const struct settings *settings, const char *script, struct spot spot);

// Sets a breakpoint that says what `statements` give to the console.
char *logging_request(const json_t *place, const char *statements);
