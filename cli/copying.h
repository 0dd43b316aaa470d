// What the commands that copy a recording share: redact, pack and push.
#pragma once

#include "cli/age.h"
#include "cli/command.h"

// clang-format off
#define SECRET_OPTIONS {"env", required_argument, NULL, 'e'}, \
    {"except", required_argument, NULL, 'x'}
#define RECIPIENT_OPTIONS {"recipient", required_argument, NULL, 'r'}, \
    {"recipients-file", required_argument, NULL, 'R'}
// clang-format on
#define RECIPIENT_LETTERS "r:R:"

#define SECRET_HELP                                                                                \
    "  --env NAME     remove this variable's value too; may be repeated\n"                         \
    "  --except NAME  keep this one, such as a test's own key; may be repeated\n"
#define RECIPIENT_HELP                                                                             \
    "  -r, --recipient KEY         encrypt for this age or SSH public key; may be repeated\n"      \
    "  -R, --recipients-file FILE  encrypt for the key on each line of FILE; may be repeated\n"

// Each takes one of those options, just after next_option().
void take_secret_option(struct secret_options *options, int option);
void take_recipient(struct recipients *recipients, int option);

// Dies if there are recipients, and nothing could be encrypted for them.
void check_recipients(const struct recipients *recipients);

// Says which of the names in --env had no value.
void tell_of_missing_secrets(const struct secret_options *options, const struct redacted *result);

// Redacts into a nameless file, and returns its descriptor. `redaction->path` is only for messages.
// Dies if that fails.
int redact_namelessly(struct reader *reader, const struct redaction *redaction,
                      struct redacted *result);
