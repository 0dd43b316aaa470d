// Finds the lines that breakpoints stand on. A search watches each such line with a *probe*.
#include "base/regex.h"
#include "base/text.h"
#include "replayer/jvm/target/target.h"

#include <stdlib.h>

// A breakpoint on a line without code moves down at most this far.
enum { FURTHEST_LINES = 200 };

// Gives 0 if there is none. Until the first pass is over, another class of this file may still be
// loaded, so the line stays as it is.
static int line_with_code(const struct jvm_target *jvm, const struct jvm_source *source, int wanted)
{
    if (!jvm->bookmark.has_all_events || !source->lines.count)
        return wanted;
    ARRAY_EACH (line, &source->lines)
        if (*line >= wanted)
            return *line - wanted > FURTHEST_LINES ? wanted : *line;
    return 0;
}

static bool is_in_source(const struct jvm_target *jvm, const struct site *site,
                         const struct regex *regex, const struct jvm_source *source)
{
    if (site->url_regex)
        return regex && regex_matches(regex, source->url);
    if (site->url)
        return text_is(site->url, source->url);
    if (site->hash)
        return text_is(site->hash, jvm->base.scripts.list.items[source->script - 1]->code->hash);
    return site->script == source->script;
}

// `regex` is the site's own, or NULL if it has none that is right.
static void locate(const struct jvm_target *jvm, const struct site *site, const struct regex *regex,
                   location_list *locations)
{
    ARRAY_EACH (source, &jvm->sources) {
        if (!is_in_source(jvm, site, regex, *source))
            continue;
        int line = line_with_code(jvm, *source, jvm_line_of(site->spot));
        if (line)
            ARRAY_PUSH(locations, jvm_location(*source, line));
    }
}

bool jvm_op_resolve_site(struct target *target, struct site *site, location_list *locations,
                         struct error *error)
{
    struct regex *regex = site->url_regex ? regex_compile(site->url_regex, error) : NULL;
    if (site->url_regex && !regex)
        return false;
    size_t before = locations->count;
    locate(jvm_target_of(target), site, regex, locations);
    regex_free(regex);
    return !site->script || locations->count > before ||
           fail_as(error, ERROR_INVALID, "no code runs at or after that line");
}

// A site may have come from another target, which has accepted a pattern that is wrong here.
static location_list locations_of(const struct jvm_target *jvm, const struct breakpoint *breakpoint)
{
    location_list locations = {0};
    ARRAY_EACH (site, &breakpoint->sites) {
        struct error error; // clients hear of it when they resolve the site again
        struct regex *regex = site->url_regex ? regex_compile(site->url_regex, &error) : NULL;
        locate(jvm, site, regex, &locations);
        regex_free(regex);
    }
    return locations;
}

static const char *path_of(const struct jvm_target *jvm, struct location location)
{
    return jvm->sources.items[location.script - 1]->path;
}

void jvm_add_probes(const struct jvm_target *jvm, const struct breakpoint *breakpoint,
                    const char *expressions, probe_list *probes)
{
    location_list locations = locations_of(jvm, breakpoint);
    // Searches add to this, and it has a lock of its own.
    struct failed_conditions *failed = (struct failed_conditions *)&jvm->base.failed_conditions;
    ARRAY_EACH (location, &locations)
        ARRAY_PUSH(probes, (struct probe){.file = path_of(jvm, *location),
                                          .line = jvm_line_of(location->spot),
                                          .condition = breakpoint->condition,
                                          .expressions = expressions,
                                          .breakpoint = breakpoint->id,
                                          .on_failure = failed_conditions_observer(failed)});
    free(locations.items);
}

static bool has_stopped_at(const struct jvm_target *jvm, const struct breakpoint *breakpoint,
                           const struct candidate_stop *found)
{
    bool has_stopped = false;
    if (!breakpoint_stops_at_each_hit(breakpoint)) {
        ARRAY_EACH (hit, &breakpoint->hits)
            has_stopped |= is_same_point(jvm_hit_point(*hit), found->hit.point);
        return has_stopped && !breakpoint->log_arguments;
    }
    if (!found->hit.meets_probe)
        return false;
    location_list locations = locations_of(jvm, breakpoint);
    ARRAY_EACH (location, &locations)
        has_stopped |= jvm_line_of(location->spot) == found->hit.line &&
                       text_is(path_of(jvm, *location), found->source);
    free(locations.items);
    return has_stopped;
}

void jvm_list_breakpoints(const struct jvm_target *jvm, struct jvm_stop *stop)
{
    ARRAY_EACH (breakpoint, &jvm->base.conditions->breakpoints)
        if (has_stopped_at(jvm, *breakpoint, &stop->found))
            ARRAY_PUSH(&stop->base.breakpoints, (*breakpoint)->id);
}
