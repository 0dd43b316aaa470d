// Finds what should not be passed around with a recording: in each process's environment and
// arguments, and in all that it read.
#pragma once

#include "store/event.h"
#include "store/reader.h"

struct secret {
    char *name; // of its variable or setting, or of its kind
    char *value;

    // A value that could be an everyday word is a secret only between these. Others have neither.
    char *before, *after;
    bool is_argument; // such a value that is a secret as a whole argument too

    // It only looks random, so it is put back if the run depends on it. The same value may be in
    // the list as a sure secret too, and is then one.
    bool is_suspect;
    char *place; // such as "the environment" or a file's path; or NULL if that is not known

    // The stand-in of a line of a key, with FORM_REPLACED for each letter to be made up; or NULL.
    char *form;
};

enum { FORM_REPLACED = '?' };

typedef ARRAY(struct secret) secret_list;

struct secret_wishes {
    text_list also, except; // names
    bool skips_reads;
    int64_t deadline_ms; // on the steady clock, at which it gives up; or 0
};

// After a failure the list has what was found until then.
bool secrets_find(struct reader *reader, const struct secret_wishes *wishes, secret_list *secrets,
                  struct error *error);

// The same in steps, for a run that is being recorded.
struct secret_search *secret_search_begin(const struct secret_wishes *wishes,
                                          const text_list *command);
void secret_search_process(void *search, const struct process *process);
void secret_search_event(void *search, const struct event *event);
void secret_search_file(void *search, const uint8_t *data, size_t size);

// A whole file, a stretch of what came from a socket, or what either held compressed or encrypted.
// `path` is NULL unless it is a file.
void secret_search_content(struct secret_search *search, const char *path, const uint8_t *data,
                           size_t size);

// The list only grows. It still has those that are to be excepted.
const secret_list *secret_search_found(const struct secret_search *search);

// False if it has found more than it may keep. `path` is for the message.
bool secret_search_is_whole(const struct secret_search *search, const char *path,
                            struct error *error);
void secret_search_free(struct secret_search *search);

// Both of those, and it hands over the list without the exceptions.
bool secret_search_end(struct secret_search *search, const char *path, secret_list *secrets,
                       struct error *error);

// Sorted, and each once.
text_list secret_names(const secret_list *secrets);

struct secret_place {
    const char *name, *place; // the place may be empty
};

typedef ARRAY(struct secret_place) secret_place_list;

// Sorted by place, and each once. The texts are the secrets' own, so the caller frees `items`
// alone.
secret_place_list secret_places(const secret_list *secrets);

// One text for each place, such as "NPM_TOKEN, PGPASSWORD in the environment".
text_list secret_descriptions(const secret_list *secrets);

// Gives those that are sure, or else those that are only suspects. The caller frees `items` alone.
secret_list secrets_of_class(const secret_list *secrets, bool are_suspects);

// Drops each value that has one of those names, under whatever name it is in the list.
void secrets_drop_named(secret_list *secrets, const text_list *names);

struct secret secret_copy(const struct secret *secret);
void secret_list_free(secret_list *secrets);
