#include "cli/copying.h"

#include <string.h>

void take_secret_option(struct secret_options *options, int option)
{
    if (option == 'e' && strchr(optarg, '='))
        die("--env takes the name of a variable, without its value");
    ARRAY_PUSH(option == 'e' ? &options->also : &options->except, copy_text(optarg));
}

void take_recipient(struct recipients *recipients, int option)
{
    struct error error;
    if (!(option == 'r' ? recipients_add_key : recipients_add_file)(recipients, optarg, &error))
        die("%s", error.text);
}

void check_recipients(const struct recipients *recipients)
{
    struct error error;
    if (has_recipients(recipients) && !recipients_check(recipients, say_text, &error))
        die("%s", error.text);
}

void tell_of_missing_secrets(const struct secret_options *options, const struct redacted *result)
{
    ARRAY_EACH (name, &options->also) {
        bool found = false;
        ARRAY_EACH (secret, &result->replaced)
            found |= strcmp(secret->name, *name) == 0;
        if (!found)
            say("found no value for %s in the environment, the arguments or a file of settings",
                *name);
    }
}

int redact_namelessly(struct reader *reader, const struct redaction *redaction,
                      struct redacted *result)
{
    struct error error;
    struct redaction nameless = *redaction;
    nameless.is_nameless = true;
    if (!redact_recording(reader, &nameless, result, &error))
        die("%s", error.text);
    return result->file;
}
