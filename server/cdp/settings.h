// What clients have set: breakpoints, ignored scripts and the like. They are kept as the requests
// that made them, and sent to each new scout or viewer, since checkpoints are never touched.
#pragma once

#include "replayer/replica.h"

enum setting_kind { SETTING_HIDES = 1, SETTING_BREAKPOINT = 2, SETTING_PAUSES = 4 };

enum { MAX_SETTINGS = 10000 };

struct setting {
    uint64_t client;
    enum setting_kind kind;
    char *key; // a later setting with the same key replaces it
    char *request;
    char *scout_request; // or NULL if it is the same
};

struct settings {
    ARRAY(struct setting) list;
    text_list removals; // of this pause; each is a request to set, then one to remove
};

// Takes the setting's strings.
void settings_put(struct settings *settings, struct setting setting);
void settings_remove(struct settings *settings, const char *breakpoint, const char *request);

// Removing a function's last breakpoint while paused in it can make V8's next step pass over a
// few statements. A step pauses where a live one would, so its scout sees the same
// removals.
bool settings_repeat_removals(const struct settings *settings, struct replica *scout,
                              struct error *error);
void settings_forget_removals(struct settings *settings);

// Also takes the client's breakpoints out of `librarian`, so that they can be set again.
void settings_remove_client(struct settings *settings, uint64_t client, struct replica *librarian);

// `kinds` is a set of `enum setting_kind`.
bool settings_apply(const struct settings *settings, struct replica *replica, unsigned kinds,
                    bool is_scout, struct error *error);
