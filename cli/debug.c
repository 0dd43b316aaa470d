#include "cli/opening.h"
#include "server/jdwp/jdwp.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INSPECTOR_PORT = 9229, LAST_PORT = 65535 };

// In a session of its own, so that Ctrl-C here leaves the browser alone.
static void open_browser(char *url)
{
    char *program = getenv("BROWSER");
    program = program && *program ? program : "xdg-open";
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    for (int file = 0; file <= STDERR_FILENO; file++)
        posix_spawn_file_actions_addopen(&files, file, "/dev/null", O_RDWR, 0);
    int cause =
        posix_spawnp(NULL, program, &files, &attributes, (char *[]){program, url, NULL}, environ);
    if (cause)
        say("cannot start %s (%s); open the timeline yourself, or set BROWSER", program,
            strerror(cause));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
}

static void on_listening(const struct server_options *options, const char *address,
                         const char *editor_address)
{
    char *timeline = format_text("http://%s/", address);
    show_progress(NULL);
    fprintf(stderr, "Debugger listening on ws://%s\nDAP listening on %s\nTimeline at %s\n", address,
            editor_address, timeline);
    say("open the timeline in a browser, or add this to the configurations in VS Code's "
        "launch.json:\n"
        "  { \"name\": \"reprise\", \"type\": \"node\", \"request\": \"attach\", "
        "\"debugServer\": %s }",
        strrchr(editor_address, ':') + 1);
    if (options->opens_browser)
        open_browser(timeline);
    free(timeline);
}

static void on_jdwp_listening(const char *address)
{
    show_progress(NULL);
    fprintf(stderr, "JDWP listening on %s\n", address);
    say("attach a Java debugger, as with `jdb -attach %s`. To go back, evaluate "
        "reprise.Time.back(), backInto(), backOut() or reverse(), and then resume",
        address);
}

static void serve_jvm(struct reader *reader, struct opening opening, const char *host, int port)
{
    const struct failure *first =
        choose_failure(reader, (struct wishes){opening.process->id}, false);
    struct jdwp_options options = {
        host, port, opening.at, first ? first->point : NULL, on_jdwp_listening, say_text};
    struct error error;
    if (opening.failure)
        say("opening at the failure: %s", describe_failure(opening.failure, true));
    show_progress("replaying");
    if (!serve_jdwp(reader, opening.process, &options, &error))
        die("%s", error.text);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"port", required_argument, NULL, 'P'},
                                            {"dap-port", required_argument, NULL, 'D'},
                                            {"jdwp-port", required_argument, NULL, 'J'},
                                            {"host", required_argument, NULL, 'H'},
                                            {"open", no_argument, NULL, 'o'},
                                            OPENING_OPTIONS,
                                            {0}};
    struct server_options serving = {"127.0.0.1", INSPECTOR_PORT, DEFAULT_EDITOR_PORT,
                                     .on_listening = on_listening};
    struct wishes wishes = {0};
    int jdwp_port = DEFAULT_JDWP_PORT;
    for (int option; (option = next_option(&debug_cli, argc, argv, ":", options)) != -1;) {
        if (option == 'P')
            serving.port = number_option("--port", optarg, 0, LAST_PORT);
        else if (option == 'D')
            serving.editor_port = number_option("--dap-port", optarg, 0, LAST_PORT);
        else if (option == 'J')
            jdwp_port = number_option("--jdwp-port", optarg, 0, LAST_PORT);
        else if (option == 'H')
            serving.host = optarg;
        else if (option == 'o')
            serving.opens_browser = true;
        else
            take_wish(&wishes, option);
    }
    struct reader *reader = open_recording(&debug_cli, argc, argv);
    struct opening opening = choose_debugged(reader, wishes);
    if (runs_java(opening.process))
        serve_jvm(reader, opening, serving.host, jdwp_port);
    else
        serve_opening(reader, wishes, opening, &serving);
    return 0;
}

const struct command debug_cli = {
    "debug",
    "serve a recording to a browser, DevTools or an editor, which can then go backwards",
    "usage: reprise debug FILE [OPTIONS]\n\n"
    "Serves the recording until it is stopped with Ctrl-C: as a timeline page, over the Chrome\n"
    "DevTools Protocol, and over the Debug Adapter Protocol. It opens at the first failure, or at\n"
    "the start if there is none.\n\n" OPENING_HELP
    "  --open         show the timeline in your browser\n"
    "  --port N       where the page and DevTools are served (9229); 0 picks a free port\n"
    "  --dap-port N   where editors are served (4711, or else a free port)\n"
    "  --jdwp-port N  where a JVM is served, in place of those (5005)\n"
    "  --host HOST    the address to bind (127.0.0.1)\n\n"
    "Example:\n"
    "  reprise debug flaky.reprise --test 'keeps the total' --open\n",
    run,
};
