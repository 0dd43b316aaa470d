// Finds what should not be passed around with a recording: in each process's environment and
// arguments, and in all that it read.
#pragma once

#include "store/event.h"
#include "store/reader.h"

struct secret {
    char *name; // the name of its variable or setting, or else of its kind
    char *value;

    // A value that could be an everyday word is a secret only between these texts. Otherwise they
    // are empty.
    char *before, *after;
    bool is_argument; // such a value is also a secret when it is a whole argument
    bool is_property; // or when it is the whole value of a JVM's system property

    // A suspect only looks like a secret, so it is put back if the run depends on it. If the same
    // value is also in the list as a sure secret, it is never put back.
    bool is_suspect;
    char *place; // such as "the environment" or a file's path; or NULL if that is not known

    // For a line of a private key, this is its stand-in, with FORM_REPLACED for each letter to make
    // up. Otherwise it is NULL.
    char *form;
};

enum { FORM_REPLACED = '?' };

typedef ARRAY(struct secret) secret_list;

struct secret_options {
    text_list also, except; // the names to take for secrets, and those to leave alone
    bool skips_reads;
    int64_t deadline_ms; // on the steady clock, at which it gives up; or 0
};

// Searches a whole recording. After a failure, the list has what was found until then.
bool secrets_find(struct reader *reader, const struct secret_options *options, secret_list *secrets,
                  struct error *error);

// These do the same search in steps, for a run that is being recorded.
struct secret_search *secret_search_begin(const struct secret_options *options,
                                          const text_list *command);
void secret_search_process(void *search, const struct process *process);
void secret_search_event(void *search, const struct event *event);
void secret_search_file(void *search, const uint8_t *data, size_t size);

// Searches a whole file, a stretch of what came from a socket, or the text that either held
// compressed or encrypted. `path` is NULL unless it is a file.
void secret_search_content(struct secret_search *search, const char *path, const uint8_t *data,
                           size_t size);

// Returns what has been found so far, which still includes the exceptions. The list only grows.
const secret_list *secret_search_found(const struct secret_search *search);

// Fails if the search has found more than it may keep. `path` is for the message.
bool secret_search_is_whole(const struct secret_search *search, const char *path,
                            struct error *error);
void secret_search_free(struct secret_search *search);

// Does both of those, and hands over the list without the exceptions.
bool secret_search_end(struct secret_search *search, const char *path, secret_list *secrets,
                       struct error *error);

// Returns the names in order, each once.
text_list secret_names(const secret_list *secrets);

struct secret_place {
    const char *name, *place; // the place may be empty
};

typedef ARRAY(struct secret_place) secret_place_list;

// Returns the pairs in order of place, each once. The texts belong to the secrets, so the caller
// frees only `items`.
secret_place_list secret_places(const secret_list *secrets);

// Returns one text for each place, such as "NPM_TOKEN, PGPASSWORD in the environment".
text_list secret_descriptions(const secret_list *secrets);

// Returns either the sure secrets, or those that are only suspects. The caller frees only `items`.
secret_list secrets_of_class(const secret_list *secrets, bool are_suspects);

// Drops each value that has one of those names, under whatever name it is in the list.
void secrets_drop_named(secret_list *secrets, const text_list *names);

struct secret secret_copy(const struct secret *secret);
void secret_list_free(secret_list *secrets);
