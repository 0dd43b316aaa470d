// Keeps the ids of a JDWP client's objects across moves, though each stop has a process of its own.
//
// As a stop is left, each object that has an id there is *anchored*: reprise keeps its path at that
// point. A new stop's process is made by a tour (jdwp_tours.c) of the anchors that are near the
// move, so that those objects have their ids from the start. An object that is anchored elsewhere,
// because it was garbage or did not exist at the later stops, is fetched only if the client names
// it.
#include "base/clock.h"
#include "base/log.h"
#include "replayer/jvm/target/jdwp.h"

#include <sys/param.h>

// An anchor is near if it is within so many events of the move, and among those of so many stops.
// That *reach* shrinks if tours are slow beside their searches, and grows again if they are not.
enum { LEAST_REACH = 32, MOST_REACH = 8192, SLOW_TOUR_MS = 50, SLOW_TOUR_FACTOR = 4 };

// A move may have made no search, as to the failure. Its tour is given up after this time.
enum { LEAST_TOUR_MS = 2000 };

static struct known_object *find_object(const struct jdwp_session *session, uint64_t id)
{
    const size_t *index = hash_map_find(&session->objects_by_id, &id, sizeof id);
    return index ? session->objects.items[*index] : NULL;
}

static struct known_object *add_object(struct jdwp_session *session, uint64_t id)
{
    struct known_object *object = allocate(sizeof *object);
    object->id = id;
    hash_map_set(&session->objects_by_id, &id, sizeof id, session->objects.count);
    ARRAY_PUSH(&session->objects, object);
    return object;
}

void jdwp_objects_free(struct jdwp_session *session)
{
    ARRAY_EACH (object, &session->objects) {
        free((*object)->path.data);
        free(*object);
    }
    free(session->objects.items);
    hash_map_free(&session->objects_by_id);
}

static bool is_near(const struct known_object *object, uint64_t from, uint64_t until,
                    uint32_t generation, uint32_t reach)
{
    uint64_t event = object->anchor.event;
    return object->anchor_generation + reach > generation && event + reach >= from &&
           (event <= until || event - until <= reach);
}

// Anchors the objects that have ids in `copy`, which is at the present. An object that is not found
// keeps its old anchor, so the whole heap is searched only if that is about to be no longer near.
static bool anchor_objects(struct jvm_target *jvm, struct replica *copy, bool needs_all,
                           struct error *error)
{
    struct jdwp_session *session = jvm->jdwp;
    const struct jvm_stop *present = jvm_present(jvm);
    uint64_t event = present->point.event;
    struct wire_writer old;
    wire_writer_open(&old);
    ARRAY_EACH (each, &session->objects) {
        struct known_object *object = *each;
        if (object->sought_generation != present->generation)
            continue;
        bool is_leaving =
            !object->is_astray && !is_near(object, event, event, jvm->generations + 2, LEAST_REACH);
        object->is_astray |= is_leaving;
        put_id(old.file, object->id);
        fputc(needs_all || is_leaving, old.file);
        put_block(old.file, wire_of(object->path));
    }
    struct buffer reply = {0};
    bool fine = jdwp_carry(copy, CARRY_LIST_PATHS, wire_written(&old), &reply, error);
    wire_writer_close(&old);
    for (struct wire in = wire_of(reply); fine && wire_left(in) && !in.failed;) {
        uint64_t id = wire_id(&in);
        struct wire path = wire_block(&in);
        struct known_object *object = find_object(session, id) ?: add_object(session, id);
        object->anchor = present->point;
        object->anchor_generation = object->sought_generation = present->generation;
        object->is_astray = false;
        object->path.size = 0;
        buffer_append(&object->path, path.at ?: (const uint8_t *)"", wire_left(path));
    }
    free(reply.data);
    return fine;
}

// A run that was ended in a long stretch of computing stops somewhere else in each replay.
static bool is_repeatable(const struct replica *copy)
{
    return jvm_end_of(replica_status(copy)) != END_IN_LONG_STRETCH;
}

static void leave_present(struct jvm_target *jvm)
{
    struct jdwp_session *session = jvm->jdwp;
    if (!jvm_present(jvm) || !session->may_have_new_ids)
        return;
    session->may_have_new_ids = false;
    struct replica *inspection = jvm_present(jvm)->inspection,
                   *witness = jdwp_witness_of_present(jvm);
    struct error error;
    if (inspection && witness && witness != inspection)
        jdwp_carry_between(inspection, witness, NULL, &error);
    if (witness && is_repeatable(witness) && !anchor_objects(jvm, witness, false, &error))
        LOG("jdwp", "objects could not be anchored, with code %d", error.code);
}

static struct replica *make_tour(struct jvm_target *jvm, const known_object_list *objects,
                                 struct jvm_point goal, struct error *error)
{
    struct jdwp_session *session = jvm->jdwp;
    int64_t start = steady_ms(), slow_ms = SLOW_TOUR_MS + SLOW_TOUR_FACTOR * session->search_ms;
    struct replica *copy =
        jdwp_tour(jvm->history, objects, goal, LEAST_TOUR_MS + 2 * session->search_ms, error);
    int64_t taken_ms = steady_ms() - start;
    if (taken_ms > slow_ms)
        session->reach = MAX(session->reach / 4, LEAST_REACH);
    else if (taken_ms < slow_ms / 2)
        session->reach = MIN(session->reach * 2, MOST_REACH);
    LOG("jdwp", "a tour with %zu objects has taken %d ms", objects->count, (int)taken_ms);
    if (!copy)
        LOG("jdwp", "it has failed with code %d", error->code);
    return copy;
}

struct replica *jdwp_objects_visit(struct jvm_target *jvm, struct jvm_point point,
                                   struct error *error)
{
    struct jdwp_session *session = jvm->jdwp;
    if (session->carries_no_ids || !jvm_present(jvm))
        return history_visit(jvm->history, point, error);
    leave_present(jvm);
    uint64_t left = jvm_present(jvm)->point.event;
    uint32_t generation = jvm->generations + 1;
    session->reach = session->reach ?: MOST_REACH;
    known_object_list near = {0};
    ARRAY_EACH (object, &session->objects)
        if (is_near(*object, MIN(left, point.event), MAX(left, point.event), generation,
                    session->reach))
            ARRAY_PUSH(&near, *object);
    struct replica *copy = near.count ? make_tour(jvm, &near, point, error) : NULL;
    for (size_t i = 0; copy && i < near.count; i++)
        near.items[i]->sought_generation = generation;
    free(near.items);
    return copy ?: history_visit(jvm->history, point, error);
}

// Gives the objects their ids in the present, by their paths there.
static bool adopt(struct jvm_target *jvm, const known_object_list *objects, struct error *error)
{
    struct jvm_stop *present = jvm_present(jvm);
    struct replica *witness = jdwp_witness_of_present(jvm);
    if (!witness)
        return false;
    struct wire_writer paths;
    wire_writer_open(&paths);
    ARRAY_EACH (object, objects) {
        if ((*object)->anchor_generation != present->generation)
            continue;
        put_id(paths.file, (*object)->id);
        put_block(paths.file, wire_of((*object)->path));
    }
    bool fine = jdwp_carry(witness, CARRY_FOLLOW_PATHS, wire_written(&paths), NULL, error) &&
                (witness == present->inspection ||
                 jdwp_carry_between(witness, present->inspection, NULL, error));
    wire_writer_close(&paths);
    return fine;
}

// The others at the same anchor come along, since they cost no more.
bool jdwp_objects_fetch(struct jvm_target *jvm, uint64_t id)
{
    struct jdwp_session *session = jvm->jdwp;
    struct jvm_stop *present = jvm_present(jvm);
    const struct known_object *wanted = find_object(session, id);
    if (!wanted || wanted->sought_generation == present->generation || !present->inspection)
        return false;
    known_object_list objects = {0};
    ARRAY_EACH (object, &session->objects) {
        if ((*object)->sought_generation == present->generation ||
            !is_same_point((*object)->anchor, wanted->anchor))
            continue;
        (*object)->sought_generation = present->generation;
        ARRAY_PUSH(&objects, *object);
    }
    struct error error;
    struct replica *copy = jdwp_tour(jvm->history, &objects, present->point, 0, &error);
    bool fine = copy && is_repeatable(copy) && anchor_objects(jvm, copy, true, &error) &&
                adopt(jvm, &objects, &error);
    LOG("jdwp", "%zu objects %s fetched", objects.count, fine ? "have been" : "cannot be");
    replica_free(copy);
    free(objects.items);
    return fine;
}
