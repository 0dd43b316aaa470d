#include "cli/select_target.h"
#include "server/http/socket.h"
#include "server/library/ready.h"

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
                         const char *editor_address, const char *jdwp_address)
{
    char *timeline = format_text("http://%s/", address);
    show_progress(NULL);
    fprintf(stderr, "Debugger listening on ws://%s\nDAP listening on %s\n", address,
            editor_address);
    if (jdwp_address)
        fprintf(stderr, "JDWP listening on %s\n", jdwp_address);
    fprintf(stderr, "Timeline at %s\n", timeline);
    ready_announce(address);
    say("open the timeline in a browser, or add this to the configurations in VS Code's "
        "launch.json:\n"
        "  { \"name\": \"reprise\", \"type\": \"node\", \"request\": \"attach\", "
        "\"debugServer\": %s }",
        strrchr(editor_address, ':') + 1);
    if (jdwp_address)
        say("or attach a Java debugger, as with `jdb -attach %s`. To go back there, evaluate "
            "reprise.Time.back(), backInto(), backOut() or reverse(), and then resume",
            jdwp_address);
    if (options->opens_browser)
        open_browser(timeline);
    free(timeline);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"port", required_argument, NULL, 'P'},
                                            {"dap-port", required_argument, NULL, 'D'},
                                            {"jdwp-port", required_argument, NULL, 'J'},
                                            {"host", required_argument, NULL, 'H'},
                                            {"open", no_argument, NULL, 'o'},
                                            SELECTION_OPTIONS,
                                            {0}};
    struct server_options serving = {.host = "127.0.0.1",
                                     .port = INSPECTOR_PORT,
                                     .editor_port = USUAL_PORT,
                                     .jdwp_port = USUAL_PORT,
                                     .on_listening = on_listening};
    struct selection selection = {0};
    for (int option; (option = next_option(&debug_cli, argc, argv, ":", options)) != -1;) {
        if (option == 'P')
            serving.port = number_option("--port", optarg, 0, LAST_PORT);
        else if (option == 'D')
            serving.editor_port = number_option("--dap-port", optarg, 0, LAST_PORT);
        else if (option == 'J')
            serving.jdwp_port = number_option("--jdwp-port", optarg, 0, LAST_PORT);
        else if (option == 'H')
            serving.host = optarg;
        else if (option == 'o')
            serving.opens_browser = true;
        else
            take_selection_option(&selection, option);
    }
    struct reader *reader = open_recording(&debug_cli, argc, argv);
    serve_selected(reader, resolve_selection(reader, selection), &serving);
    return 0;
}

const struct command debug_cli = {
    .name = "debug",
    .summary = "serve a recording to a browser, DevTools or an editor, which can then go backwards",
    .help = "usage: reprise debug FILE [OPTIONS]\n\n"
            "Serves the recording until it is stopped with Ctrl-C: as a timeline page, over the "
            "Chrome\n"
            "DevTools Protocol, over the Debug Adapter Protocol, and for a JVM over JDWP. It opens "
            "at the\n"
            "first failure, or at the start if there is none.\n\n" SELECTION_HELP
            "  --open         show the timeline in your browser\n"
            "  --port N       where the page and DevTools are served (9229); 0 picks a free port\n"
            "  --dap-port N   where editors are served (4711, or else a free port)\n"
            "  --jdwp-port N  where Java debuggers are served (5005, or else a free port)\n"
            "  --host HOST    the address to bind (127.0.0.1). On loopback only you can connect; "
            "on any\n"
            "                 other, whoever reaches it can read the whole recording\n\n"
            "Example:\n"
            "  reprise debug flaky.reprise --test 'keeps the total' --open\n",
    .run = run,
};
