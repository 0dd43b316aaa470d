#include "replayer/jvm/queries/diff/races.h"

#include "base/hash_map.h"
#include "replayer/jvm/search/moves.h"

// This many of a thread's accesses on either side of a switch count as one piece of work, if they
// are within that many of its steps.
enum { NEAR = 6, NEAR_STEPS = 4096 };

// With many threads, each step lies in many interruptions. So the search for all has a limit.
enum { MOST_LOOKS = 1 << 28 };

struct search {
    const struct path *paths;
    int side;
    size_t effect, looks;
    struct hash_map harmless; // the marks of the passing run
    struct hash_map reads;    // for each place and field, a step of that run which reads it there
    struct mark_of_race best;
};

// Of two marks that are as strong, the one just before the effect is the likelier cause.
static void consider(struct search *search, struct mark_of_race mark)
{
    uint64_t key[] = {mark.suspicion, mark.where, mark.what};
    if (!mark.suspicion || (search->side == FAILING && mark.suspicion < search->best.suspicion))
        return;
    if (search->side == PASSING)
        hash_map_set(&search->harmless, key, sizeof key, 0);
    else if (!hash_map_find(&search->harmless, key, sizeof key) &&
             (mark.suspicion > search->best.suspicion ||
              (mark.leaving > search->best.leaving ? mark.leaving < search->effect
                                                   : search->best.leaving > search->effect)))
        search->best = mark;
}

// What other threads did to the variable of one step, while its own was left.
struct meanwhile {
    size_t step;
    size_t write, use; // each is NO_STEP_INDEX if there was none
};

struct interruption {
    size_t leaving;
    struct meanwhile before[NEAR], after[NEAR]; // the nearest first
    size_t before_count, after_count;
    size_t same_method; // a step of another thread, or NO_STEP_INDEX
};

static void note_other(const struct path *path, struct meanwhile *list, size_t count, size_t other)
{
    for (struct meanwhile *each = list; each < list + count; each++) {
        if (!is_same_variable(path, other, each->step))
            continue;
        if (each->use == NO_STEP_INDEX)
            each->use = other;
        if (each->write == NO_STEP_INDEX && kind_at(path, other) == WAYPOINT_WRITE)
            each->write = other;
    }
}

static size_t list_accesses(struct search *search, const index_list *own, size_t index,
                            int direction, struct meanwhile list[NEAR])
{
    size_t count = 0;
    for (int i = 0; i < NEAR_STEPS && count < NEAR && search->looks++ < MOST_LOOKS; i++) {
        index += (size_t)direction;
        if (index >= own->count)
            break;
        if (is_access(&search->paths[search->side], own->items[index]))
            list[count++] = (struct meanwhile){
                .step = own->items[index], .write = NO_STEP_INDEX, .use = NO_STEP_INDEX};
    }
    return count;
}

static struct interruption read_interruption(struct search *search, const index_list *own,
                                             size_t index)
{
    const struct path *path = &search->paths[search->side];
    struct interruption found = {.leaving = own->items[index], .same_method = NO_STEP_INDEX};
    found.before_count = list_accesses(search, own, index, -1, found.before);
    found.after_count = list_accesses(search, own, index, 1, found.after);
    uint64_t method = path_waypoint_at(path, own->items[index - 1])->head.method;
    size_t end = index + 1 < own->count ? own->items[index + 1] : path->steps.count;
    for (size_t other = found.leaving + 1; other < end && search->looks < MOST_LOOKS; other++) {
        search->looks++;
        if (is_access(path, other)) {
            note_other(path, found.before, found.before_count, other);
            note_other(path, found.after, found.after_count, other);
        } else if (found.same_method == NO_STEP_INDEX && kind_at(path, other) == WAYPOINT_LINE &&
                   path_waypoint_at(path, other)->head.method == method) {
            found.same_method = other;
        }
    }
    return found;
}

// Gives the other thread's step that conflicts with this one, or NO_STEP_INDEX.
static size_t conflict_of(const struct path *path, const struct meanwhile *each)
{
    bool writes = kind_at(path, each->step) == WAYPOINT_WRITE;
    return each->write == NO_STEP_INDEX && writes ? each->use : each->write;
}

// Only a variable's last use before the switch counts, and its first after.
static bool is_nearest(const struct path *path, const struct meanwhile *list, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (is_same_variable(path, list[i].step, list[index].step))
            return false;
    return conflict_of(path, &list[index]) != NO_STEP_INDEX;
}

// A read that is followed by a write of the same variable begins a piece of work of its own.
static bool begins_update(const struct path *path, const struct interruption *found, size_t index)
{
    size_t read = found->after[index].step;
    for (size_t i = index + 1; i < found->after_count && kind_at(path, read) == WAYPOINT_READ; i++)
        if (is_same_variable(path, read, found->after[i].step))
            return kind_at(path, found->after[i].step) == WAYPOINT_WRITE;
    return false;
}

// A thread that waits expects others to work meanwhile, so then only a lost update counts.
static void consider_conflicts(struct search *search, const struct interruption *found)
{
    const struct path *path = &search->paths[search->side];
    bool waits = kind_at(path, found->leaving) == WAYPOINT_WAITING;
    for (size_t i = 0; i < found->before_count; i++) {
        if (!is_nearest(path, found->before, i))
            continue;
        const struct meanwhile *before = &found->before[i];
        struct mark_of_race mark = {.where = path_waypoint_at(path, before->step)->head.method,
                                    .what = path_waypoint_at(path, before->step)->head.field,
                                    .leaving = found->leaving,
                                    .before = before->step,
                                    .other = conflict_of(path, before)};
        for (size_t k = 0; k < found->after_count; k++) {
            mark.after = found->after[k].step;
            bool is_same = is_same_variable(path, mark.before, mark.after);
            bool is_update = is_same && kind_at(path, mark.before) == WAYPOINT_READ &&
                             kind_at(path, mark.after) == WAYPOINT_WRITE;
            mark.suspicion = is_update ? LOST_UPDATE : is_same ? ONE_FIELD : TWO_FIELDS;
            bool is_new_work =
                kind_at(path, mark.before) == WAYPOINT_WRITE && begins_update(path, found, k);
            if (is_nearest(path, found->after, k) && (is_update || !waits) && !is_new_work)
                consider(search, mark);
        }
    }
}

// The fields of the JDK's classes and the elements of arrays are not watched. All that shows is
// that two threads came by the same object, or ran the same code.
static void consider_company(struct search *search, const struct interruption *found)
{
    const struct path *path = &search->paths[search->side];
    const struct path_waypoint *stop = path_waypoint_at(path, found->leaving);
    struct mark_of_race mark = {.suspicion = SAME_METHOD,
                                .where = stop->head.place,
                                .leaving = found->leaving,
                                .before = NO_STEP_INDEX,
                                .other = found->same_method,
                                .after = NO_STEP_INDEX};
    for (size_t i = found->before_count; i--;) {
        const struct meanwhile *before = &found->before[i];
        if (before->use == NO_STEP_INDEX ||
            !path_waypoint_at(path, before->step)->head.is_reference)
            continue;
        mark.suspicion = SAME_OBJECT;
        mark.before = before->step;
        mark.other = before->use;
    }
    if (jvm_is_jdk_class(stop->function) && !strstr(stop->function, ".concurrent.") &&
        !starts_with(stop->function, "java.lang.Thread."))
        mark.suspicion = INSIDE_JDK;
    if (stop->head.kind == WAYPOINT_PREEMPTED && mark.other != NO_STEP_INDEX)
        consider(search, mark);
}

static void search_interruptions(struct search *search)
{
    const struct path *path = &search->paths[search->side];
    search->looks = 0;
    ARRAY_EACH (thread, &path->threads) {
        for (size_t i = 1; i < thread->steps.count; i++) {
            if (!path_is_leaving(path, thread->steps.items[i]))
                continue;
            struct interruption found = read_interruption(search, &thread->steps, i);
            consider_conflicts(search, &found);
            consider_company(search, &found);
        }
    }
}

// The step is a read, and `writes` has the last write of each field.
static void consider_read(struct search *search, size_t step, const struct hash_map *writes)
{
    const struct path *path = &search->paths[search->side];
    const struct jvm_waypoint *waypoint = &path_waypoint_at(path, step)->head;
    const size_t *write = hash_map_find(writes, &waypoint->field, sizeof waypoint->field);
    uint64_t read[] = {waypoint->place, waypoint->field};
    struct mark_of_race mark = {.suspicion = OTHER_WRITER,
                                .where = waypoint->place ^ waypoint->field,
                                .what = write ? path_waypoint_at(path, *write)->head.place : 0,
                                .leaving = step,
                                .before = write ? *write : NO_STEP_INDEX,
                                .after = step};
    bool is_foreign = write && path_thread_at(path, *write) != path_thread_at(path, step);
    if (search->side == PASSING) {
        // The lowest bit says whether another thread wrote what that run read.
        hash_map_set(&search->reads, read, sizeof read, 2 * step + is_foreign);
        consider(search, mark);
        mark.suspicion = OTHER_WRITER_FOR_FAILURE;
        consider(search, mark);
        return;
    }
    const size_t *counterpart = hash_map_find(&search->reads, read, sizeof read);
    if (!counterpart || !(is_foreign || *counterpart % 2))
        return;
    mark.other = *counterpart / 2;
    if (path_thread_at(path, step) == path->last_thread)
        mark.suspicion = OTHER_WRITER_FOR_FAILURE;
    consider(search, mark);
}

// The collector moves objects, so over a long way only a field is told from another.
static void search_reads(struct search *search)
{
    const struct path *path = &search->paths[search->side];
    struct hash_map writes = {0};
    for (size_t step = 0; step < path->steps.count; step++) {
        const struct jvm_waypoint *waypoint = &path_waypoint_at(path, step)->head;
        if (waypoint->kind == WAYPOINT_WRITE)
            hash_map_set(&writes, &waypoint->field, sizeof waypoint->field, step);
        else if (waypoint->kind == WAYPOINT_READ)
            consider_read(search, step, &writes);
    }
    hash_map_free(&writes);
}

struct mark_of_race races_find(const struct path paths[SIDES], size_t effect)
{
    struct search search = {.paths = paths, .effect = effect};
    for (; search.side < SIDES; search.side++) {
        search_interruptions(&search);
        search_reads(&search);
    }
    hash_map_free(&search.harmless);
    hash_map_free(&search.reads);
    return search.best;
}
