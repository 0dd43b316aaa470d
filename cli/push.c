#include "server/library/push.h"
#include "cli/copying.h"
#include "server/library/access.h"
#include "server/library/labels.h"
#include "store/input_file.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

struct request {
    struct push push;
    struct secret_options secret_options;
    bool as_is;
};

static struct request read_options(int argc, char **argv)
{
    static const struct option options[] = {{"project", required_argument, NULL, 'p'},
                                            {"commit", required_argument, NULL, 'c'},
                                            {"ca-file", required_argument, NULL, 'a'},
                                            {"as-is", no_argument, NULL, 'i'},
                                            SECRET_OPTIONS,
                                            READING_OPTIONS,
                                            {0}};
    struct request request = {0};
    for (int option; (option = next_option(&push_cli, argc, argv, ":", options)) != -1;) {
        if (option == 'p')
            request.push.project = optarg;
        else if (option == 'c')
            request.push.commit = optarg;
        else if (option == 'a')
            request.push.authorities = optarg;
        else if (option == 'i')
            request.as_is = true;
        else
            take_secret_option(&request.secret_options, option);
    }
    if (argc - optind != 2)
        die("push takes a recording and a library's URL; see `reprise push --help`");
    if (request.as_is && (request.secret_options.also.count || request.secret_options.except.count))
        die("--as-is removes no secret, so it cannot be combined with --env or --except");
    request.push.path = argv[optind];
    request.push.url = argv[optind + 1];
    return request;
}

static void say_nothing_was_sent(const char *reason)
{
    (void)reason;
    say("nothing was sent; --as-is sends the file without redacting it, secrets and all");
}

static int make_redacted_copy(struct reader *reader, const struct secret_options *secret_options)
{
    struct redaction redaction = {.path = "the redacted copy",
                                  .secret_options = *secret_options,
                                  .memory = default_memory(),
                                  .tell = say_text};
    struct redacted result;
    show_progress("redacting");
    on_death = say_nothing_was_sent;
    int copy = redact_namelessly(reader, &redaction, &result);
    on_death = NULL;
    tell_of_missing_secrets(secret_options, &result);
    if (result.replaced.count || result.kept.count || result.excepted.count)
        tell_of_redaction(reader, "the copy to push", &result);
    if (!result.is_whole)
        say("warning: the copy that is pushed replays only in part");
    redacted_free(&result);
    return copy;
}

static int run(int argc, char **argv)
{
    struct request request = read_options(argc, argv);
    struct push *push = &request.push;
    struct error error;
    push->token = token_take(&error);
    if (!push->token)
        die("%s", error.text);
    push->project = push->project ? push->project : label_guess_project();
    push->commit = push->commit ? push->commit : label_guess_commit();
    struct reader *reader = open_recording_at(push->path);
    push->descriptor = reader_descriptor(reader);
    if (!push_check(push, &error))
        die("%s", error.text);
    if (input_file_is_encrypted(push->path))
        say("%s is encrypted, but the library gets it decrypted, in order to replay it",
            push->path);
    // An earlier redaction may not have been asked for the names in --env.
    bool redacts = !request.as_is &&
                   (request.secret_options.also.count || !run_is_redacted(reader_run(reader)));
    if (redacts)
        push->descriptor = make_redacted_copy(reader, &request.secret_options);

    signal(SIGPIPE, SIG_IGN);
    show_progress("pushing");
    char *link = push_recording(push, &error);
    show_progress(NULL);
    if (!link)
        die("%s", error.text);
    if (puts(link) < 0 || fflush(stdout) != 0)
        die("the link cannot be printed; it is %s", link);
    free(link);
    if (redacts)
        close(push->descriptor);
    text_list_free(&request.secret_options.also);
    text_list_free(&request.secret_options.except);
    reader_close(reader);
    return 0;
}

const struct command push_cli = {
    .name = "push",
    .summary = "upload a recording to a library, without its secrets, and print its link",
    .help =
        "usage: reprise push FILE URL [OPTIONS]\n\n"
        "Uploads a redacted copy to the library at URL, whose token is in REPRISE_TOKEN, and "
        "prints\n"
        "the link that opens it in a browser. A file that is redacted already goes unchanged.\n\n"
        "  --project NAME what to list it under (from GitHub's or GitLab's variables, or from "
        "git)\n"
        "  --commit ID    likewise\n"
        "  --ca-file FILE trust the certificates in this PEM file\n"
        "  --as-is        send the file itself, with any secrets\n" SECRET_HELP READING_HELP "\n"
        "Example:\n"
        "  reprise push flaky.reprise https://reprise.example.com/\n",
    .run = run,
};
