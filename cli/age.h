// Encrypts and decrypts files by running the program `age`. reprise has no cryptography of its own
// for this, and knows a key only as text to pass on.
#pragma once

#include "base/error.h"
#include "store/recording.h"

// The people who may open a file. It starts zeroed.
struct recipients {
    text_list arguments; // for age
};

// Adds an age or SSH public key.
bool recipients_add_key(struct recipients *recipients, const char *key, struct error *error);

// Adds the key on each line of a file, or of standard input if the path is "-".
bool recipients_add_file(struct recipients *recipients, const char *path, struct error *error);

static inline bool has_recipients(const struct recipients *recipients)
{
    return recipients->arguments.count;
}

// Fails if age is missing or refuses a recipient. `tell` hears of any that age passes over.
bool recipients_check(const struct recipients *recipients, void (*tell)(const char *text),
                      struct error *error);

// Puts the file `plain` at `path` in encrypted form, in one step or not at all.
bool age_encrypt(int plain, const struct recipients *recipients, const char *path, bool overwrite,
                 struct error *error);

// Returns a nameless file with the content of `path`, or -1. `identities` are the paths of private
// keys, of which one must fit.
int age_decrypt(const char *path, const text_list *identities, struct error *error);
