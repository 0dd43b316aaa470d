#include "cli/query.h"

#include "cli/command.h"
#include "store/output_file.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// getopt gives a parameter's index plus FIRST_PARAMETER, but 'o' for the output file.
enum { OPTION_MEMORY = 'm', OPTION_OUTPUT = 'o', FIRST_PARAMETER = 1024 };

enum { OPTION_WIDTH = 14 };

static void append_and_free(struct buffer *buffer, char *text)
{
    buffer_append(buffer, text, strlen(text));
    free(text);
}

static char *help_line_of(const struct query_parameter *parameter)
{
    char *option =
        format_text("%s--%s%s%s", parameter->type == PARAMETER_OUTPUT ? "-o, " : "",
                    parameter->name, parameter->value_name ? " " : "", parameter->value_name ?: "");
    char *line = format_text("  %-*s %s%s\n", OPTION_WIDTH, option,
                             strlen(option) > OPTION_WIDTH ? " " : "", parameter->help);
    free(option);
    return line;
}

static char *help_of(const struct query *query)
{
    static const char *const shared_options[] = {[QUERY_REPLAYS] = MEMORY_HELP READING_HELP,
                                                 [QUERY_REPLAYS_BRIEFLY] = READING_HELP,
                                                 [QUERY_NEVER_REPLAYS] = IDENTITY_HELP};
    struct buffer help = {0};
    append_and_free(&help, format_text("usage: reprise %s %s\n\n%s\n\n", query->name, query->usage,
                                       query->description));
    for (const struct query_parameter *each = query->parameters; each->name; each++)
        if (!each->is_positional)
            append_and_free(&help, help_line_of(each));
    append_and_free(&help,
                    format_text("%s\nExample:\n  reprise %s %s\n", shared_options[query->replays],
                                query->name, query->example));
    return (char *)help.data;
}

// The caller frees them.
static struct option *options_of(const struct query *query)
{
    ARRAY(struct option) options = {0};
    for (const struct query_parameter *each = query->parameters; each->name; each++) {
        int index = (int)(each - query->parameters);
        struct option option = {
            .name = each->name,
            .has_arg = each->type == PARAMETER_FLAG ? no_argument : required_argument,
            .val = each->type == PARAMETER_OUTPUT ? OPTION_OUTPUT : FIRST_PARAMETER + index};
        if (!each->is_positional)
            ARRAY_PUSH(&options, option);
    }
    if (query->replays == QUERY_REPLAYS)
        ARRAY_PUSH(
            &options,
            (struct option){.name = "memory", .has_arg = required_argument, .val = OPTION_MEMORY});
    if (query->replays != QUERY_NEVER_REPLAYS)
        ARRAY_PUSH(&options, (struct option)RUNTIME_OPTION);
    ARRAY_PUSH(&options, (struct option)IDENTITY_OPTION);
    ARRAY_PUSH(&options, (struct option){0});
    return options.items;
}

// The strings are not checked, since a path need not be UTF-8.
static void take_argument(const struct query *query, const struct query_parameter *parameter,
                          const char *text, json_t *arguments)
{
    json_t *earlier = json_object_get(arguments, parameter->name), *value;
    if (earlier && parameter->if_repeated)
        die("%s takes one --%s; %s", query->name, parameter->name, parameter->if_repeated);
    struct error error;
    if (!query_check_text(parameter, text, &error))
        die("%s", error.text);
    char *option = format_text("--%s", parameter->name);
    switch (parameter->type) {
    case PARAMETER_FLAG:
        value = json_true();
        break;
    case PARAMETER_NUMBER:
        value = json_integer(number_option(option, text, !parameter->counts_from_zero, INT_MAX));
        break;
    case PARAMETER_DURATION:
        value = json_integer(duration_option(option, text));
        break;
    case PARAMETER_TEXTS:
        value = earlier ? json_incref(earlier) : json_array();
        json_array_append_new(value, json_string_nocheck(text));
        break;
    default:
        value = json_string_nocheck(text);
    }
    json_object_set_new(arguments, parameter->name, value);
    free(option);
}

static void take_options(const struct query *query, int argc, char **argv, json_t *arguments)
{
    char *help = help_of(query);
    struct option *options = options_of(query);
    const struct command command = {.name = query->name, .help = help};
    const struct query_parameter *output = query_output_parameter(query);
    for (;;) {
        int option = next_option(&command, argc, argv, output ? ":o:" : ":", options);
        if (option == -1)
            break;
        if (option == OPTION_MEMORY)
            take_memory_option(optarg);
        else if (option >= FIRST_PARAMETER)
            take_argument(query, &query->parameters[option - FIRST_PARAMETER], optarg, arguments);
        else if (output)
            take_argument(query, output, optarg, arguments);
    }
    free(options);
    free(help);
}

// Afterwards the paths of the recordings start at argv[optind].
static json_t *parse_arguments(const struct query *query, int argc, char **argv)
{
    json_t *arguments = json_object();
    take_options(query, argc, argv, arguments);
    int next = optind + (query->takes_two_recordings ? 2 : 1);
    bool has_required = true;
    for (const struct query_parameter *each = query->parameters; each->name; each++) {
        if (each->is_positional && next < argc)
            take_argument(query, each, argv[next++], arguments);
        if (each->is_required && !json_object_get(arguments, each->name))
            has_required = false;
    }
    if (next != argc || !has_required)
        die("%s takes %s; see `reprise %s --help`", query->name, query->takes ?: "one recording",
            query->name);
    return arguments;
}

// The file replaces any that is there.
static FILE *open_output(struct output_file *destination, const char *path,
                         const struct reader *reader)
{
    struct stat recording, existing;
    if (stat(path, &existing) == 0 && stat(reader_path(reader), &recording) == 0 &&
        existing.st_dev == recording.st_dev && existing.st_ino == recording.st_ino)
        die("%s is the recording itself; name another file", path);
    struct error error;
    FILE *file = query_output_open(destination, path, true, &error);
    if (!file)
        die("%s", error.text);
    return file;
}

struct printer {
    const struct query *query;
    const struct query_request *request;
    bool is_on_terminal;
};

static void print_item(void *context, const json_t *item)
{
    const struct printer *printer = context;
    if (printer->is_on_terminal) // A line of progress would get among the items.
        show_progress(NULL);
    query_print(printer->query, printer->request, item, stdout);
    if (json_is_array(item)) // The list must come before any note that follows it.
        fflush(stdout);
}

int run_query(const struct query *query, int argc, char **argv)
{
    json_t *arguments = parse_arguments(query, argc, argv);
    struct query_request request = {.arguments = arguments, .on_item = print_item};
    struct printer printer = {
        .query = query, .request = &request, .is_on_terminal = isatty(STDOUT_FILENO)};
    request.context = &printer;
    request.scope = terminal_scope(open_recording_at(argv[optind]));
    if (query->takes_two_recordings)
        request.other = terminal_scope(open_recording_at(argv[optind + 1]));

    const struct query_parameter *output = query_output_parameter(query);
    const char *path = output ? string_member(arguments, output->name) : NULL;
    struct output_file destination;
    if (path)
        request.output = open_output(&destination, path, request.scope.reader);

    struct error error;
    json_t *answer = query_answer(query, &request, &error);
    bool keeps_output = answer || request.keeps_output;
    bool is_closed =
        !path || query_output_close(&destination, request.output, keeps_output, &error);
    if (!answer || !is_closed)
        die("%s", error.text);
    if (!query->is_streamed)
        query_print(query, &request, answer, stdout);
    json_decref(answer);
    json_decref(arguments);
    reader_close(request.masked);
    reader_close(request.scope.reader);
    if (request.other.reader)
        reader_close(request.other.reader);
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write the answer: %m");
    return 0;
}
