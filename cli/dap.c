#include "base/json_read.h"
#include "cli/select_target.h"

static struct stdio_editor editor;

// An editor may show nothing of what an adapter prints.
static void tell_editor(const char *reason)
{
    stdio_editor_refuse(&editor, reason);
}

static void on_listening(const struct server_options *options, const char *address,
                         const char *editor_address, const char *jdwp_address)
{
    (void)options, (void)address, (void)editor_address, (void)jdwp_address;
    on_death = NULL;
    show_progress(NULL);
}

static struct reader *open_named_recording(struct selection *selection)
{
    struct error error;
    const json_t *arguments = stdio_editor_await_launch(&editor, &error);
    if (!arguments)
        die("%s", error.text);
    on_death = tell_editor;
    const char *path = string_member(arguments, "recording") ?: string_member(arguments, "program");
    if (!path)
        die("the configuration needs \"recording\", with the path of a file that reprise made");
    selection->at = selection->at ? selection->at : string_member(arguments, "at");
    selection->test = selection->test ? selection->test : string_member(arguments, "test");
    const char *identity = string_member(arguments, "identity");
    if (identity)
        add_identity(identity);
    return open_recording_at(path);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {SELECTION_OPTIONS, {0}};
    struct selection selection = {0};
    for (int option; (option = next_option(&dap_cli, argc, argv, ":", options)) != -1;)
        take_selection_option(&selection, option);
    struct reader *reader =
        optind < argc ? open_recording(&dap_cli, argc, argv) : open_named_recording(&selection);
    struct error error;
    if (!stdio_editor_connect(&editor, &error))
        die("%s", error.text);
    serve_selected(reader, resolve_selection(reader, selection),
                   &(struct server_options){
                       .host = "127.0.0.1", .editor = &editor, .on_listening = on_listening});
    stdio_editor_close(&editor);
    return 0;
}

const struct command dap_cli = {
    .name = "dap",
    .summary = "be an editor's debug adapter, on standard input and output",
    .help =
        "usage: reprise dap [FILE] [OPTIONS]\n\n"
        "Speaks the Debug Adapter Protocol until the editor leaves. Without FILE, the editor's\n"
        "configuration names the recording as \"recording\", and may have \"at\", \"test\" and\n"
        "\"identity\".\n\n" SELECTION_HELP "\n"
        "Example, as the command of an adapter:\n"
        "  reprise dap flaky.reprise\n",
    .run = run,
};
