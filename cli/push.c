#include "server/library/push.h"
#include "cli/command.h"
#include "server/library/access.h"
#include "server/library/labels.h"

#include <signal.h>
#include <stdlib.h>

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"project", required_argument, NULL, 'p'},
                                            {"commit", required_argument, NULL, 'c'},
                                            {"ca-file", required_argument, NULL, 'a'},
                                            {0}};
    struct push push = {0};
    for (int option; (option = next_option(&push_cli, argc, argv, ":", options)) != -1;)
        *(option == 'p'   ? &push.project
          : option == 'c' ? &push.commit
                          : &push.authorities) = optarg;
    if (argc - optind != 2)
        die("push takes a recording and a library's URL; see `reprise push --help`");
    push.path = argv[optind];
    push.url = argv[optind + 1];

    struct error error;
    if (!(push.token = token_take(&error)))
        die("%s", error.text);
    push.project = push.project ? push.project : guess_project();
    push.commit = push.commit ? push.commit : guess_commit();
    signal(SIGPIPE, SIG_IGN);
    show_progress("pushing");
    char *link = push_recording(&push, &error);
    show_progress(NULL);
    if (!link)
        die("%s", error.text);
    if (puts(link) < 0 || fflush(stdout) != 0)
        die("the link cannot be printed; it is %s", link);
    free(link);
    return 0;
}

const struct command push_cli = {
    "push",
    "upload a recording to a library, and print its link",
    "usage: reprise push FILE URL [--project NAME] [--commit ID] [--ca-file FILE]\n\n"
    "Uploads the recording to the library at URL, whose token is in REPRISE_TOKEN, and prints the\n"
    "link that opens it in a browser. Whoever has the token can read all that the run saw, so\n"
    "consider `reprise redact` first.\n\n"
    "  --project NAME  what to list it under (from GitHub's or GitLab's variables, or from git)\n"
    "  --commit ID     likewise\n"
    "  --ca-file FILE  trust the certificates in this PEM file\n\n"
    "Example:\n"
    "  reprise push flaky.reprise https://reprise.example.com/\n",
    run,
};
