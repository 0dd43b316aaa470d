// Finds the switches of threads at which two runs part, and says why one of them is suspected.
#include "replayer/jvm/queries/diff/races.h"

static size_t last_write_before(const struct path *path, size_t read)
{
    for (size_t step = read; step--;)
        if (kind_at(path, step) == WAYPOINT_WRITE &&
            path_waypoint_at(path, step)->head.field == path_waypoint_at(path, read)->head.field)
            return step;
    return NO_STEP_INDEX;
}

// Gives the first step of the turn that has this one. If it is the path's first turn, there was no
// switch, and it gives the step itself.
static size_t start_of_turn(const struct path *path, size_t step)
{
    for (size_t start = step; start; start--)
        if (path_is_leaving(path, start - 1))
            return start;
    return step;
}

static char *describe_writer(const struct path *path, size_t write)
{
    if (write == NO_STEP_INDEX)
        return copy_text("what it held at first");
    return format_text("what \"%s\" wrote in %s, line %d", path_thread_at(path, write)->name,
                       path_waypoint_at(path, write)->function,
                       path_waypoint_at(path, write)->head.line);
}

// In each run, the switch is to whichever came later of the read and another thread's write.
static struct parting parting_of_read(const struct path paths[SIDES], struct mark_of_race mark)
{
    struct parting parting = {.kind = PARTING_SWITCH, .suspicion = mark.suspicion};
    size_t reads[SIDES] = {[PASSING] = mark.other, [FAILING] = mark.after};
    char *writers[SIDES];
    for (int side = 0; side < SIDES; side++) {
        const struct path *path = &paths[side];
        size_t read = reads[side], write = last_write_before(path, read);
        bool is_foreign =
            write != NO_STEP_INDEX && path_thread_at(path, write) != path_thread_at(path, read);
        parting.next[side] = start_of_turn(path, is_foreign ? write : read);
        writers[side] = describe_writer(path, write);
    }
    const struct path_waypoint *waypoint = path_waypoint_at(&paths[FAILING], mark.after);
    parting.reason =
        format_text("\"%s\" read %s in %s, line %d, and got %s; in the passing run it got %s",
                    path_thread_at(&paths[FAILING], mark.after)->name, waypoint->field,
                    waypoint->function, waypoint->head.line, writers[FAILING], writers[PASSING]);
    free(writers[PASSING]);
    free(writers[FAILING]);
    return parting;
}

static const char *verb_at(const struct path *path, size_t step)
{
    return kind_at(path, step) == WAYPOINT_WRITE ? "wrote" : "read";
}

static char *describe_interruption(const struct path *path, struct mark_of_race mark)
{
    const char *own = path_thread_at(path, mark.leaving)->name;
    const char *other = path_thread_at(path, mark.other)->name;
    const struct path_waypoint *waypoint = path_waypoint_at(path, mark.other);
    if (mark.before == NO_STEP_INDEX)
        return format_text("\"%s\" ran %s while \"%s\" was in the middle of it", other,
                           waypoint->function, own);
    if (mark.after == NO_STEP_INDEX)
        return format_text("\"%s\" used %s while \"%s\" was in the middle of using it", other,
                           waypoint->field, own);
    bool is_same = is_same_variable(path, mark.before, mark.after);
    return format_text("\"%s\" %s %s, then \"%s\" %s it, and then \"%s\" %s %s", own,
                       verb_at(path, mark.before), waypoint->field, other,
                       verb_at(path, mark.other), own, verb_at(path, mark.after),
                       is_same ? "it" : path_waypoint_at(path, mark.after)->field);
}

// Gives a step at which the passing run came to the last line of the thread that was left, and went
// on. It is as many lines into the thread's counterpart, or else the nearest in any thread.
static size_t find_counterpart(const struct path paths[SIDES], size_t leaving)
{
    const struct path *good = &paths[PASSING], *bad = &paths[FAILING];
    const struct path_thread *thread = path_thread_at(bad, leaving);
    size_t passed = 0;
    while (passed < thread->lines.count && thread->lines.items[passed] < leaving)
        passed++;
    uint64_t place =
        passed ? path_waypoint_at(bad, thread->lines.items[passed - 1])->head.place : 0;
    size_t best = 0, least = SIZE_MAX;
    ARRAY_EACH (other, &good->threads) {
        for (size_t i = 0; i < other->lines.count; i++) {
            size_t distance = i + 1 > passed ? i + 1 - passed : passed - i - 1;
            distance += other == thread->counterpart ? 0 : MOST_PATH_STEPS;
            if (distance < least &&
                path_waypoint_at(good, other->lines.items[i])->head.place == place) {
                least = distance;
                best = other->lines.items[i];
            }
        }
    }
    return best;
}

struct parting partings_suspect_switch(const struct path paths[SIDES], size_t effect)
{
    struct mark_of_race mark = races_find(paths, effect);
    if (!mark.suspicion || !paths[PASSING].steps.count)
        return (struct parting){0};
    if (mark.suspicion == OTHER_WRITER || mark.suspicion == OTHER_WRITER_FOR_FAILURE)
        return parting_of_read(paths, mark);
    return (struct parting){
        .kind = PARTING_SWITCH,
        .next = {[PASSING] = find_counterpart(paths, mark.leaving), [FAILING] = mark.leaving + 1},
        .suspicion = mark.suspicion,
        .reason = describe_interruption(&paths[FAILING], mark)};
}

struct parting partings_first_switch(const struct path paths[SIDES])
{
    size_t at[SIDES] = {0};
    for (;; at[PASSING]++, at[FAILING]++) {
        for (int side = 0; side < SIDES; side++) {
            while (at[side] < paths[side].steps.count && path_is_leaving(&paths[side], at[side]))
                at[side]++;
            if (at[side] == paths[side].steps.count)
                return (struct parting){0};
        }
        if (path_thread_at(&paths[FAILING], at[FAILING])->counterpart !=
            path_thread_at(&paths[PASSING], at[PASSING]))
            return (struct parting){.kind = PARTING_SWITCH, .next = {at[PASSING], at[FAILING]}};
        if (path_waypoint_at(&paths[PASSING], at[PASSING])->head.place !=
            path_waypoint_at(&paths[FAILING], at[FAILING])->head.place)
            return (struct parting){0};
    }
}
