#include "replayer/redact/redact.h"
#include "cli/copying.h"
#include "store/input_file.h"
#include "store/output_file.h"

#include <unistd.h>

enum { EXIT_NOT_WHOLE = 1 };

struct request {
    struct redaction redaction;
    struct recipients recipients;
    bool may_decrypt;
};

static struct request read_options(int argc, char **argv)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"force", no_argument, NULL, 'f'},
                                            {"unencrypted", no_argument, NULL, 'u'},
                                            SECRET_OPTIONS,
                                            RECIPIENT_OPTIONS,
                                            READING_OPTIONS,
                                            {0}};
    struct request request = {.redaction = {.memory = default_memory(), .tell = say_text}};
    const char *letters = ":o:" RECIPIENT_LETTERS;
    for (int option; (option = next_option(&redact_cli, argc, argv, letters, options)) != -1;) {
        if (option == 'o')
            request.redaction.path = optarg;
        else if (option == 'f')
            request.redaction.overwrite = true;
        else if (option == 'u')
            request.may_decrypt = true;
        else if (option == 'r' || option == 'R')
            take_recipient(&request.recipients, option);
        else
            take_secret_option(&request.redaction.secret_options, option);
    }
    if (!request.redaction.path)
        die("redact needs a file to write, as in `reprise redact run.reprise -o shared.reprise`");
    if (request.may_decrypt && has_recipients(&request.recipients))
        die("--unencrypted cannot be combined with recipients");
    return request;
}

// This tries the folder beforehand, since an encrypted copy is written only after all the work.
static bool can_write(const struct redaction *redaction, struct error *error)
{
    struct output_file trial;
    if (!output_file_open(&trial, redaction->path, redaction->overwrite, error))
        return false;
    output_file_close(&trial, false);
    return true;
}

static bool write_copy(struct reader *reader, const struct request *request,
                       struct redacted *result, struct error *error)
{
    const struct redaction *redaction = &request->redaction;
    if (!has_recipients(&request->recipients))
        return redact_recording(reader, redaction, result, error);
    int plain = redact_namelessly(reader, redaction, result);
    bool written =
        age_encrypt(plain, &request->recipients, redaction->path, redaction->overwrite, error);
    close(plain);
    return written;
}

static int run(int argc, char **argv)
{
    struct request request = read_options(argc, argv);
    struct redaction *redaction = &request.redaction;
    bool encrypts = has_recipients(&request.recipients);
    check_recipients(&request.recipients);
    struct reader *reader = open_recording(&redact_cli, argc, argv);
    if (input_file_is_encrypted(reader_path(reader)) && !encrypts && !request.may_decrypt)
        die("%s is encrypted; say who may open the copy with --recipient or --recipients-file, or "
            "pass --unencrypted",
            reader_path(reader));
    show_progress("redacting");
    struct error error;
    struct redacted result;
    if (!can_write(redaction, &error) || !write_copy(reader, &request, &result, &error))
        die("%s", error.text);
    tell_of_missing_secrets(&redaction->secret_options, &result);
    tell_of_redaction(reader, redaction->path, &result);
    if (encrypts)
        say("it is encrypted; to open it, give a recipient's private key with --identity");
    bool is_whole = result.is_whole;
    redacted_free(&result);
    text_list_free(&redaction->secret_options.also);
    text_list_free(&redaction->secret_options.except);
    text_list_free(&request.recipients.arguments);
    reader_close(reader);
    return is_whole ? 0 : EXIT_NOT_WHOLE;
}

const struct command redact_cli = {
    .name = "redact",
    .summary = "copy a recording without its secrets",
    .help =
        "usage: reprise redact FILE -o OUT [OPTIONS]\n\n"
        "Writes a copy in which each secret that `info` names has a stand-in, and verifies it. If "
        "the\n"
        "run depended on a secret, the copy ends there, and redact exits with 1.\n\n"
        "  -o, --output OUT  where the copy goes\n"
        "  --force        overwrite OUT if it exists\n" SECRET_HELP READING_HELP
        "  --unencrypted  let the copy of an encrypted recording be a plain file\n" RECIPIENT_HELP
        "\n"
        "Example:\n"
        "  reprise redact flaky.reprise -o shared.reprise --env CUSTOMER_ID\n",
    .run = run,
};
