#include "server/why/names.h"

#include "base/regex.h"
#include "server/why/branches.h"
#include "server/why/previews.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_PATH = 8, LONGEST_HEAD = 1000, LONGEST_LITERAL = 20000 };
enum { LONGEST_STATEMENT = 200 }; // in sites

// It matches one character of a name, which may have accents.
#define LETTER "(?:[\\w$]|[^\\x00-\\x7f])"

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte & 0x80;
}

// The path must stand whole, and not as the end of a longer one.
static bool has_path(const char *text, const char *path)
{
    size_t size = strlen(path);
    for (const char *at = text && size ? strstr(text, path) : NULL; at; at = strstr(at + 1, path)) {
        bool follows_dot = at > text && at[-1] == '.' && !(at > text + 1 && at[-2] == '.');
        if ((at == text || !is_word_byte(at[-1])) && !follows_dot && !is_word_byte(at[size]))
            return true;
    }
    return false;
}

static char *find_group(const char *pattern, const char *text)
{
    struct regex *regex = regex_of_constant(pattern);
    struct regex_group groups[2];
    char *found = NULL;
    if (text && regex_find(regex, text, groups, COUNT_OF(groups)))
        found = format_text("%.*s", (int)groups[1].size, groups[1].start);
    regex_free(regex);
    return found;
}

// The line may go on to another declarator or another statement, as `let a = 1, b = 2` does.
static bool has_second_part(const char *line)
{
    int depth = 0;
    char quote = 0;
    for (const char *at = line; *at && (quote || !starts_with(at, "//")); at++) {
        if (quote && *at == '\\' && at[1])
            at++;
        else if (quote)
            quote = *at == quote ? 0 : quote;
        else if (strchr("'\"`", *at))
            quote = *at;
        else if (depth <= 0 && strchr(",;", *at))
            return is_word_byte(at[1 + strspn(at + 1, " \t")]);
        else
            depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    }
    return false;
}

// V8 keeps no names of local variables, so one is read from a line that sets only that variable.
static char *find_only_target(const char *line)
{
    if (!line || has_second_part(line))
        return NULL;
    return find_group("^(?:(?:const|let|var) +)?(" LETTER "+)(?: *: *[\\w$.<>\\[\\]| ]+?)? *"
                      "(?:[-+*/%|&^]|\\?\\?|\\|\\||&&)?=(?![=>])",
                      line)
               ?: find_group("^(?:let|var) +(" LETTER "+)(?: *:[^=;]+)?;", line);
}

// A temporary is used up by its own statement, and a variable outlives it.
static bool is_last_assignment_on_line(struct inquiry *inquiry, uint32_t assignment)
{
    const struct flow_operation *operations = inquiry->flow.operations;
    uint32_t line = inquiry_line_number(inquiry, assignment);
    for (uint32_t at = assignment + 1; at < inquiry->flow.operation_count; at++) {
        if (operations[at].frame != operations[assignment].frame)
            return false;
        if (inquiry_line_number(inquiry, at) != line ||
            operations[at].site <= operations[assignment].site)
            return true;
        if (operations[at].kind != FLOW_CONSTANT)
            return false;
    }
    return true;
}

// A statement of several lines comes back to its first for the call or the operator that ends it.
static bool comes_back_to_line(struct inquiry *inquiry, uint32_t assignment)
{
    uint32_t first = inquiry->flow.operations[assignment].site;
    uint32_t line = source_lines_find(&inquiry->lines, first);
    uint32_t end = branches_end_of_function(&inquiry->flow, first);
    bool has_left = false;
    for (uint32_t site = first + 1; site < end && site < first + LONGEST_STATEMENT; site++) {
        uint32_t kind = inquiry->flow.sites[site].kind;
        if (kind == SITE_JUMP || kind == SITE_EXIT)
            return false;
        bool is_on_line = source_lines_find(&inquiry->lines, site) == line;
        if (has_left && is_on_line)
            return true;
        has_left |= !is_on_line;
    }
    return false;
}

// A function's first site stands at its list of parameters. The name is read from there if it and
// those before it are plain.
static char *find_parameter(struct inquiry *inquiry, uint32_t parameter)
{
    const struct flow_operation *operations = inquiry->flow.operations;
    int index = 0;
    for (uint32_t at = operations[parameter].frame + 1; at < parameter; at++)
        index += operations[at].kind == FLOW_PARAMETER && !operations[at].name;
    char *pattern = format_text("^(?:async +)?(?:(?:function\\*? *)?" LETTER "* *\\(\\s*"
                                "(?:" LETTER "[^,(){}\\[<'\"`]*,\\s*){%d}|%s)(" LETTER "+)",
                                index, index ? "(?!)" : "(?=" LETTER "+ *=>)");
    const char *rest = source_lines_rest(&inquiry->lines, operations[parameter].site);
    char *head = format_text("%.*s", LONGEST_HEAD, rest ?: "");
    char *name = find_group(pattern, head);
    free(head);
    free(pattern);
    return name;
}

char *names_of_assigned(struct inquiry *inquiry, uint32_t assignment)
{
    if (*graph_name(&inquiry->graph, assignment))
        return copy_text(graph_name(&inquiry->graph, assignment));
    if (inquiry->flow.operations[assignment].kind == FLOW_PARAMETER)
        return find_parameter(inquiry, assignment);
    if (!is_last_assignment_on_line(inquiry, assignment) || comes_back_to_line(inquiry, assignment))
        return NULL;
    char *line = inquiry_line_text(inquiry, assignment);
    char *name = find_only_target(line);
    free(line);
    return name;
}

static char *path_of(struct inquiry *inquiry, uint32_t value, uint32_t use, int depth);

static char *path_of_member(struct inquiry *inquiry, uint32_t read, int depth)
{
    const struct flow *flow = &inquiry->flow;
    const char *name = graph_name(&inquiry->graph, read);
    uint32_t holder = flow_input(flow, read, ROLE_HOLDER), key = flow_input(flow, read, ROLE_KEY);
    if (!holder || flow->objects[flow->operations[read].object].kind == OBJECT_SCOPE)
        return *name ? copy_text(name) : NULL;
    char *owner = path_of(inquiry, holder, read, depth + 1);
    char *index =
        key ? path_of(inquiry, key, read, depth + 1) ?: preview_value(&inquiry->graph, key) : NULL;
    char *path = NULL;
    if (owner && index)
        path = format_text("%s[%s]", owner, index);
    else if (*name)
        path = owner ? format_text("%s.%s", owner, name) : copy_text(name);
    free(owner);
    free(index);
    return path;
}

static char *path_of(struct inquiry *inquiry, uint32_t value, uint32_t use, int depth)
{
    const struct flow_operation *operation = &inquiry->flow.operations[value];
    if (depth > LONGEST_PATH || operation->frame != inquiry->flow.operations[use].frame)
        return NULL;
    if (operation->kind == FLOW_READ)
        return path_of_member(inquiry, value, depth);
    if (operation->kind != FLOW_ASSIGN && operation->kind != FLOW_PARAMETER)
        return NULL;
    char *name = names_of_assigned(inquiry, value);
    if (name || operation->kind == FLOW_PARAMETER)
        return name;
    return path_of(inquiry, flow_input(&inquiry->flow, value, ROLE_SAME), value, depth + 1);
}

// A compiler may have put an object of its own before a name, as in `_rates.RATES`, and Java leaves
// out `this`. So the answer is the longest end of the path that the line has.
char *names_of_input(struct inquiry *inquiry, uint32_t value, uint32_t use)
{
    char *path = graph_is_users(&inquiry->graph, use) ? path_of(inquiry, value, use, 0) : NULL;
    char *line = path ? inquiry_line_text(inquiry, use) : NULL;
    const char *end = path;
    while (end && !has_path(line, end)) {
        end = strchr(end, '.');
        end = end ? end + 1 : NULL;
    }
    char *name = end ? copy_text(end) : NULL;
    free(path);
    free(line);
    return name;
}

// The name is read from the line if that has one condition, and the condition is only a variable.
char *names_of_tested(struct inquiry *inquiry, uint32_t branch)
{
    uint32_t tested = flow_input(&inquiry->flow, branch, ROLE_OPERAND);
    char *name = names_of_input(inquiry, tested, branch);
    uint8_t kind = inquiry->flow.operations[tested].kind;
    if (name || (kind != FLOW_ASSIGN && kind != FLOW_PARAMETER && kind != FLOW_UNSEEN))
        return name;
    char *line = inquiry_line_text(inquiry, branch);
    name = find_group("^(?!.*(?:[?=]\\?|\\?[. ]|&&|\\|\\||=>|\\).*\\b(?:if|for|while)\\b))"
                      "(?:\\} *)?(?:else +)?(?:if|while) *\\(!*(" LETTER "+)\\)",
                      line);
    free(line);
    return name;
}

bool names_is_iteration(struct inquiry *inquiry, uint32_t operation)
{
    char *line = inquiry_line_text(inquiry, operation);
    char *word = find_group("\\b(for)(?: +await)? *\\([^;]*\\bof\\b", line);
    bool is_found = word;
    free(word);
    free(line);
    return is_found;
}

bool names_is_spelled(struct inquiry *inquiry, uint32_t constant)
{
    char *line = inquiry_line_text(inquiry, constant);
    char *value = preview_plain(&inquiry->graph, constant);
    bool is_string = inquiry->flow.operations[constant].type == FLOW_STRING;
    bool is_spelled = line && value && (is_string ? !!strstr(line, value) : has_path(line, value));
    free(line);
    free(value);
    return is_spelled;
}

int names_line_of_member(struct inquiry *inquiry, uint32_t literal, uint32_t read)
{
    const char *rest = source_lines_rest(&inquiry->lines, inquiry->flow.operations[literal].site);
    const char *name = graph_name(&inquiry->graph, read);
    char *value = preview_plain(&inquiry->graph, read);
    if (!rest || !value || strstr(name, "\\E") || strstr(value, "\\E")) {
        free(value);
        return 0;
    }
    const char *quote =
        inquiry->flow.operations[read].type == FLOW_STRING ? "['\"`]" : "(?<![\\w.])";
    char *key = *name ? format_text("(?<![\\w$])\\Q%s\\E['\"]?\\s*:\\s*", name) : copy_text("");
    char *pattern = format_text("%s%s\\Q%s\\E(?![\\w.])", key, quote, value);
    char *text = format_text("%.*s", LONGEST_LITERAL, rest);
    struct error error;
    struct regex *regex = regex_compile(pattern, &error);
    struct regex_group match = {.start = text};
    if (regex && !regex_find(regex, text, &match, 1))
        match.start = text;
    int lines = 0;
    for (const char *at = text; at < match.start; at++)
        lines += *at == '\n';
    regex_free(regex);
    free(text);
    free(pattern);
    free(key);
    free(value);
    return lines ? inquiry_line(inquiry, literal).line + lines : 0;
}

// The function ends, at the latest, with the bracket that is open where it begins.
bool names_is_assigned_in(struct inquiry *inquiry, uint32_t making, const char *name)
{
    const char *rest = source_lines_rest(&inquiry->lines, inquiry->flow.operations[making].site);
    if (!rest || !value_name_is_identifier(name))
        return false;
    int size = 0;
    for (int depth = 0;
         rest[size] && size < LONGEST_HEAD && depth >= 0 && (depth || rest[size] != ';'); size++)
        depth += (strchr("([{", rest[size]) != NULL) - (strchr(")]}", rest[size]) != NULL);
    char *text = format_text("%.*s", size, rest);
    char *pattern = format_text(
        "(?:=>|->|function)[\\s\\S]*(?<![\\w$])(\\Q%s\\E)\\s*(?:[-+*/]?=(?!=)|\\+\\+|--)", name);
    char *found = find_group(pattern, text);
    bool is_found = found;
    free(found);
    free(pattern);
    free(text);
    return is_found;
}

char *names_of_callee(struct inquiry *inquiry, uint32_t call)
{
    const struct graph *graph = &inquiry->graph;
    uint32_t callee = flow_input(&inquiry->flow, call, ROLE_CALLEE);
    while (graph->operations[callee].kind == FLOW_ASSIGN && !*graph_name(graph, callee))
        callee = flow_input(&inquiry->flow, callee, ROLE_SAME);
    struct operations frames = graph_callees(graph, call);
    const char *name = graph->operations[callee].kind == FLOW_READ ? graph_name(graph, callee) : "";
    if (!*name || strcmp(name, "default") == 0)
        name = graph_name(graph, call);
    // On Node the site of a call stands at the name.
    char *written =
        *name ? NULL
              : find_group("^(" LETTER "+)\\(",
                           source_lines_rest(&inquiry->lines, graph->operations[call].site));
    if (written)
        return written;
    if (!*name && frames.count)
        name = inquiry->flow.texts + flow_function_of(&inquiry->flow, frames.items[0])->name;
    return *name ? copy_text(name) : NULL;
}
