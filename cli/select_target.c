#include "cli/select_target.h"

#include <limits.h>

void take_selection_option(struct selection *selection, int option)
{
    struct error error;
    if (option == 'p')
        selection->process = number_option("--process", optarg, 1, INT_MAX);
    else if (option == 'w')
        selection->worker = number_option("--worker", optarg, 1, INT_MAX);
    else if (option == 'm')
        take_memory_option(optarg);
    else if (option == 't')
        selection->test = optarg;
    else if (selection_check_where("--at", optarg, &error))
        selection->at = optarg;
    else
        die("%s", error.text);
}

struct selected_point resolve_selection(struct reader *reader, struct selection selection)
{
    struct query_scope scope = terminal_scope(reader);
    findings_search_failures(&scope, false); // The timeline page shows them all.
    struct selected_point selected;
    struct error error;
    if (!selection_resolve(&scope, selection, "start", &selected, &error))
        die("%s", error.text);
    return selected;
}

void serve_selected(struct reader *reader, struct selected_point selected,
                    struct server_options *serving)
{
    if (selected.failure) {
        serving->failure_text = describe_failure(selected.failure, false);
        say("opening at the failure: %s", describe_failure(selected.failure, true));
    }
    const struct failure *first = selection_first_failure(reader_run(reader), selected.process->id);
    serving->process = selected.process;
    serving->failure = first ? first->point : NULL;
    serving->at = selected.at;
    serving->thread = selected.thread;
    serving->memory = default_memory();
    serving->on_error = say_text;

    struct error error;
    show_progress("replaying");
    if (!serve_recording(reader, serving, &error))
        die("%s", error.text);
}
