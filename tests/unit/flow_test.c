// A flow comes from a replay process, which may be a stranger's. Whatever passes flow_check() must
// be safe to slice.
#include "server/why/previews.h"
#include "server/why/slice.h"
#include "server/why/surroundings.h"
#include "server/why/verdict.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

// It needs those before it.
#include <cmocka.h>

enum { OPERATIONS = 120, SITES = 24, OBJECTS = 6, ROUNDS = 1500 };

static const char texts[] = "\0length\0sort\0abc";
static const uint32_t text_starts[] = {0, 1, 8, 13};

static unsigned seed;

static uint32_t below(uint32_t limit)
{
    return (uint32_t)rand_r(&seed) % limit;
}

static void add(struct flow *flow, enum flow_table table, const void *item, size_t size)
{
    struct message response = {.type = RESPONSE_FLOW, .size = (uint32_t)size, .kind = table};
    flow_take(flow, response, item);
}

#define ADD(flow, table, type, ...) add(flow, table, &(type){__VA_ARGS__}, sizeof(type))

static void add_code(struct flow *flow)
{
    for (uint32_t i = 0; i <= 2; i++)
        ADD(flow, TABLE_FUNCTIONS, struct flow_function, .first_site = i == 2 ? 1 + SITES / 2 : 1,
            .site_count = SITES / 2, .script = (int32_t)below(2), .is_users = i == 1);
    for (uint32_t i = 0; i <= SITES; i++) {
        uint32_t function = i <= SITES / 2 ? 1 : 2;
        ADD(flow, TABLE_SITES, struct flow_site, .function = function,
            .kind = below(FLOW_SITE_KINDS),
            .target = (function - 1) * SITES / 2 + 1 + below(SITES / 2), .line = (int32_t)i / 3);
    }
}

// Gives the last frame.
static uint32_t add_operations(struct flow *flow)
{
    uint32_t frames[OPERATIONS] = {0}, frame_count = 1, input_count = 1;
    ADD(flow, TABLE_OPERATIONS, struct flow_operation, 0);
    ADD(flow, TABLE_INPUTS, struct flow_input, 0);
    for (uint32_t at = 1; at < OPERATIONS; at++) {
        struct flow_operation operation = {.kind = below(FLOW_KINDS),
                                           .type = below(FLOW_TYPES),
                                           .source = below(FLOW_SOURCES),
                                           .is_rejection = !below(9),
                                           .site = below(SITES + 1),
                                           .frame = frames[below(frame_count)],
                                           .first_input = input_count,
                                           .name = text_starts[below(4)],
                                           .object = below(OBJECTS),
                                           .key = below(SITES + 9)};
        operation.value.bits =
            operation.type == FLOW_STRING ? text_starts[below(4)] : below(OBJECTS);
        add(flow, TABLE_OPERATIONS, &operation, sizeof operation);
        for (uint32_t count = below(4); count; count--, input_count++)
            ADD(flow, TABLE_INPUTS, struct flow_input, .operation = below(at),
                .role = below(FLOW_ROLES));
        if (operation.kind == FLOW_ENTER)
            frames[frame_count++] = at;
    }
    return frames[frame_count - 1];
}

static struct flow make_flow(void)
{
    struct flow flow = {0};
    add(&flow, TABLE_TEXTS, texts, sizeof texts);
    add_code(&flow);
    for (uint32_t i = 0; i < OBJECTS; i++)
        ADD(&flow, TABLE_OBJECTS, struct flow_object, .kind = below(FLOW_OBJECT_KINDS),
            .label = text_starts[below(4)]);
    for (uint32_t i = 0; i < 4; i++)
        ADD(&flow, TABLE_STRETCHES, struct flow_stretch, .task = below(2),
            .first = i * OPERATIONS / 4);
    uint32_t frame = add_operations(&flow);
    ADD(&flow, TABLE_GOAL, struct flow_goal, .first = below(OPERATIONS), .frame = frame);
    return flow;
}

// Gives the number of visits.
static size_t slice_from(const struct graph *graph, struct subject subject)
{
    surroundings_add(&subject, graph, 1);
    slice visits = slice_make(graph, &subject, (struct slice_focus){.value = "abc"});
    for (size_t i = 1; i < visits.count; i++) {
        assert_in_range(visits.items[i].parent, 0, i - 1);
        assert_true(visits.items[i].distance >= visits.items[i - 1].distance);
        free(preview_value(graph, visits.items[i].operation));
    }
    size_t count = visits.count;
    ARRAY_FREE(&visits);
    subject_free(&subject);
    return count;
}

static size_t slice_both_ways(const struct flow *flow)
{
    struct graph graph;
    graph_build(&graph, flow);
    size_t count =
        slice_from(&graph, subject_find(&graph)) + slice_from(&graph, verdict_find(&graph, "abc"));
    graph_free(&graph);
    return count;
}

static void any_sound_flow_gives_a_tree_with_the_nearest_first(void **state)
{
    size_t visits = 0;
    seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        struct flow flow = make_flow();
        struct error error;
        assert_true(flow_check(&flow, &error));
        visits += slice_both_ways(&flow);
        flow_free(&flow);
    }
    assert_true(visits > 20UL * ROUNDS);
}

static void a_damaged_flow_is_refused_or_safe(void **state)
{
    int refused = 0;
    seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        struct flow flow = make_flow();
        struct buffer *table = &flow.tables[below(FLOW_TABLES)];
        table->data[below((uint32_t)table->size)] = (uint8_t)below(256);
        table->size -= !below(8);
        struct error error;
        if (flow_check(&flow, &error))
            slice_both_ways(&flow);
        else
            refused++;
        flow_free(&flow);
    }
    assert_in_range(refused, ROUNDS / 4, ROUNDS - ROUNDS / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_sound_flow_gives_a_tree_with_the_nearest_first),
        cmocka_unit_test(a_damaged_flow_is_refused_or_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
