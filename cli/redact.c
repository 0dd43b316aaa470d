#include "replayer/secrets/redact.h"
#include "cli/command.h"
#include "store/destination.h"

#include <stdlib.h>
#include <string.h>

enum { EXIT_NOT_WHOLE = 1 };

static void say_if_missing(const text_list *names, const secret_list *secrets)
{
    ARRAY_EACH (name, names) {
        bool found = false;
        ARRAY_EACH (secret, secrets)
            found |= strcmp(secret->name, *name) == 0;
        if (!found)
            say("found no value for %s in the environment, the arguments or a file of settings",
                *name);
    }
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"force", no_argument, NULL, 'f'},
                                            {"env", required_argument, NULL, 'e'},
                                            {"except", required_argument, NULL, 'x'},
                                            RUNTIME_OPTION,
                                            {0}};
    struct redaction redaction = {.memory = default_memory(), .tell = say_text};
    for (int option; (option = next_option(&redact_cli, argc, argv, ":o:", options)) != -1;) {
        if (option == 'o')
            redaction.path = optarg;
        else if (option == 'f')
            redaction.overwrite = true;
        else if (option == 'e' && strchr(optarg, '='))
            die("--env takes the name of a variable, without its value");
        else
            ARRAY_PUSH(option == 'e' ? &redaction.wishes.also : &redaction.wishes.except,
                       copy_text(optarg));
    }
    if (!redaction.path)
        die("redact needs a file to write, as in `reprise redact run.reprise -o shared.reprise`");
    struct reader *reader = open_recording(&redact_cli, argc, argv);
    struct error error;
    if (!destination_check(redaction.path, redaction.overwrite, &error))
        die("%s", error.text);
    show_progress("redacting");
    struct redacted result;
    if (!redact_recording(reader, &redaction, &result, &error))
        die("%s", error.text);
    say_if_missing(&redaction.wishes.also, &result.replaced);
    tell_of_redaction(reader, redaction.path, &result);
    bool is_whole = result.is_whole;
    redacted_free(&result);
    text_list_free(&redaction.wishes.also);
    text_list_free(&redaction.wishes.except);
    reader_close(reader);
    return is_whole ? 0 : EXIT_NOT_WHOLE;
}

const struct command redact_cli = {
    "redact",
    "copy a recording without its secrets",
    "usage: reprise redact FILE -o OUT [OPTIONS]\n\n"
    "Writes a copy in which each secret that `info` names has a stand-in, and verifies it. If the\n"
    "run depended on a secret, the copy ends there, and redact exits with 1.\n\n"
    "  -o, --output OUT    where the copy goes\n"
    "      --force         overwrite OUT if it exists\n"
    "      --env NAME      remove this variable's value too; may be repeated\n"
    "      --except NAME   keep this one, such as a test's own key; may be repeated\n"
    "      --runtime PATH  where the recorded Node is, if it is not found\n\n"
    "Example:\n"
    "  reprise redact flaky.reprise -o shared.reprise --env CUSTOMER_ID\n",
    run,
};
