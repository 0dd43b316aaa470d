#include "cli/command.h"
#include "server/library/access.h"
#include "server/library/library.h"

enum {
    USUAL_PORT = 9230,
    LAST_PORT = 65535,
    USUAL_REPLAYS = 4,
    MOST_REPLAYS = 64,
    USUAL_IDLE_MS = 30 * 60 * 1000,
    MEGABYTE = 1 << 20,
    LEAST_MEMORY = 64 * MEGABYTE,
};

#define GIGABYTE (UINT64_C(1) << 30)

static void on_listening(const char *url)
{
    fprintf(stderr, "Library at %s\n", url);
}

static void take_option(struct library_options *library, int option)
{
    if (option == 'P')
        library->port = number_option("--port", optarg, 0, LAST_PORT);
    else if (option == 'H')
        library->host = optarg;
    else if (option == 'c')
        library->certificate = optarg;
    else if (option == 'k')
        library->key = optarg;
    else if (option == 'r')
        library->most_replays = number_option("--max-replays", optarg, 1, MOST_REPLAYS);
    else if (option == 'm')
        library->replay_memory = size_option("--memory", optarg, LEAST_MEMORY);
    else if (option == 'i')
        library->idle_ms = duration_option("--idle", optarg);
    else if (option == 'u')
        library->largest_upload = size_option("--max-upload", optarg, MEGABYTE);
    else if (option == 'd')
        library->most_bytes = size_option("--max-disk", optarg, MEGABYTE);
    else
        library->retention_ms = duration_option("--retention", optarg);
}

// The replays and one search for failures share half of the machine's memory.
static uint64_t share_of_memory(int replays)
{
    uint64_t share = 2 * default_memory() / (uint64_t)(replays + 1);
    return share > LEAST_MEMORY ? share : LEAST_MEMORY;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"port", required_argument, NULL, 'P'},
                                            {"host", required_argument, NULL, 'H'},
                                            {"tls-cert", required_argument, NULL, 'c'},
                                            {"tls-key", required_argument, NULL, 'k'},
                                            {"max-replays", required_argument, NULL, 'r'},
                                            {"memory", required_argument, NULL, 'm'},
                                            {"idle", required_argument, NULL, 'i'},
                                            {"max-upload", required_argument, NULL, 'u'},
                                            {"max-disk", required_argument, NULL, 'd'},
                                            {"retention", required_argument, NULL, 't'},
                                            RUNTIME_OPTION,
                                            {0}};
    struct library_options library = {.host = "127.0.0.1",
                                      .port = USUAL_PORT,
                                      .most_replays = USUAL_REPLAYS,
                                      .largest_upload = 2 * GIGABYTE,
                                      .most_bytes = 50 * GIGABYTE,
                                      .idle_ms = USUAL_IDLE_MS,
                                      .on_listening = on_listening,
                                      .say = say};
    for (int option; (option = next_option(&serve_cli, argc, argv, ":", options)) != -1;)
        take_option(&library, option);
    if (argc - optind != 1)
        die("serve takes one directory; see `reprise serve --help`");
    if (!library.certificate != !library.key)
        die("--tls-cert and --tls-key go together");
    library.directory = argv[optind];
    if (!library.replay_memory)
        library.replay_memory = share_of_memory(library.most_replays);

    struct error error;
    library.token = token_take(&error);
    if (!library.token || !library_serve(&library, &error))
        die("%s", error.text);
    return 0;
}

const struct command serve_cli = {
    .name = "serve",
    .summary = "keep a team's recordings, and replay them for browsers",
    .help =
        "usage: reprise serve DIR [--port N] [--host HOST] [--tls-cert FILE --tls-key FILE] "
        "[LIMITS]\n\n"
        "Serves a library in DIR to those who have the token in REPRISE_TOKEN. `reprise push` adds "
        "to\n"
        "it. Its page lists the runs, and opens each in a debugger that runs on this machine.\n\n"
        "  --port N           where to listen (9230); 0 picks a free port\n"
        "  --host HOST        the address to bind (127.0.0.1)\n"
        "  --tls-cert FILE    serve HTTPS with this PEM certificate chain\n"
        "  --tls-key FILE     and this key\n"
        "  --runtime PATH     where else to look for the node that a recording needs\n"
        "  --max-upload SIZE  the largest recording (2GB)\n"
        "  --max-disk SIZE    all recordings together (50GB); uploads past that are refused\n"
        "  --retention TIME   delete recordings this long after their push, such as 30d (never)\n"
        "  --max-replays N    how many recordings can be open at once (4)\n"
        "  --idle TIME        end a replay that has not been used for this long (30m)\n"
        "  --memory SIZE      the most for each replay and its checkpoints (a share of half the "
        "machine's)\n\n"
        "Example:\n"
        "  export REPRISE_TOKEN=$(openssl rand -hex 20)\n"
        "  reprise serve /srv/recordings --retention 30d\n",
    .run = run,
};
