// Each test writes a class with one method, and the class that it must become. The offsets follow
// chapters 4 and 6 of the JVM specification: a branch counts from its own opcode.
#include "base/memory.h"
#include "recorder/jvm/agent/bytecodes.h"
#include "recorder/jvm/agent/tick_sites.h"

#include <classfile_constants.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// It needs those before it.
#include <cmocka.h>

// The constant pool. A long takes two indexes.
enum { CODE = 1, NAME, TYPE, LINES, VARIABLES, A_LONG, CLASS = A_LONG + 2, OWN_TYPE, OWN_METHOD };
enum { INIT = OWN_METHOD + 1, INIT_TYPE, CONSTRUCTOR, STACK_MAPS, FIRST_ADDED };
enum { TICK = FIRST_ADDED + 5, TICK_MANY = FIRST_ADDED + 8 };

struct piece {
    const uint8_t *data;
    size_t size;
};

#define BYTES(...)                                                                                 \
    {                                                                                              \
        (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})                     \
    }
#define U2(number) (uint8_t)((uint16_t)(number) >> 8), (uint8_t)(number)
#define U4(number) U2((uint32_t)(number) >> 16), U2(number)
#define OP(name) JVM_OPC_##name
#define WITH(name, operand) JVM_OPC_##name, U2(operand)

struct method {
    bool is_constructor;
    int more_stack, stack_map_count;
    struct piece code, handlers, lines, variables;
    struct piece stack_maps; // after their count
};

static void add(struct buffer *out, struct piece piece)
{
    if (piece.size)
        buffer_append(out, piece.data, piece.size);
}

#define ADD(out, ...) add(out, (struct piece)BYTES(__VA_ARGS__))

static void add_text(struct buffer *out, const char *text)
{
    ADD(out, JVM_CONSTANT_Utf8, U2(strlen(text)));
    buffer_append(out, text, strlen(text));
}

static void add_pool(struct buffer *out, bool has_ticks)
{
    ADD(out, U2(has_ticks ? TICK_MANY + 1 : FIRST_ADDED));
    const char *texts[] = {"Code", "f", "()V", "LineNumberTable", "LocalVariableTable"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        add_text(out, texts[i]);
    ADD(out, JVM_CONSTANT_Long, U4(1), U4(2), JVM_CONSTANT_Class, U2(NAME));
    ADD(out, JVM_CONSTANT_NameAndType, U2(NAME), U2(TYPE));
    ADD(out, JVM_CONSTANT_Methodref, U2(CLASS), U2(OWN_TYPE));
    add_text(out, "<init>");
    ADD(out, JVM_CONSTANT_NameAndType, U2(INIT), U2(TYPE));
    ADD(out, JVM_CONSTANT_Methodref, U2(CLASS), U2(INIT_TYPE));
    add_text(out, "StackMapTable");
    if (!has_ticks)
        return;
    add_text(out, "Ticks");
    add_text(out, "tick");
    add_text(out, "()V");
    ADD(out, JVM_CONSTANT_Class, U2(FIRST_ADDED));
    ADD(out, JVM_CONSTANT_NameAndType, U2(FIRST_ADDED + 1), U2(FIRST_ADDED + 2));
    ADD(out, JVM_CONSTANT_Methodref, U2(FIRST_ADDED + 3), U2(FIRST_ADDED + 4));
    add_text(out, "(I)V");
    ADD(out, JVM_CONSTANT_NameAndType, U2(FIRST_ADDED + 1), U2(FIRST_ADDED + 6));
    ADD(out, JVM_CONSTANT_Methodref, U2(FIRST_ADDED + 3), U2(FIRST_ADDED + 7));
}

static struct buffer class_with(struct method method, bool has_ticks)
{
    struct buffer body = {0}, out = {0};
    ADD(&body, U2(2 + method.more_stack), U2(2), U4(method.code.size));
    add(&body, method.code);
    ADD(&body, U2(method.handlers.size / 8));
    add(&body, method.handlers);
    ADD(&body, U2(3), U2(LINES), U4(2 + method.lines.size), U2(method.lines.size / 4));
    add(&body, method.lines);
    ADD(&body, U2(VARIABLES), U4(2 + method.variables.size), U2(method.variables.size / 10));
    add(&body, method.variables);
    ADD(&body, U2(STACK_MAPS), U4(2 + method.stack_maps.size), U2(method.stack_map_count));
    add(&body, method.stack_maps);

    ADD(&out, U4(0xcafebabe), U2(0), U2(61));
    add_pool(&out, has_ticks);
    ADD(&out, U2(JVM_ACC_PUBLIC), U2(CLASS), U2(CLASS), U2(1), U2(CLASS)); // with one interface
    ADD(&out, U2(1), U2(0), U2(NAME), U2(TYPE), U2(1), U2(CODE), U4(1),
        0); // a field is only copied
    ADD(&out, U2(1), U2(JVM_ACC_STATIC), U2(method.is_constructor ? INIT : NAME), U2(TYPE));
    ADD(&out, U2(1), U2(CODE), U4(body.size));
    buffer_append(&out, body.data, body.size);
    ADD(&out, U2(0));
    free(body.data);
    return out;
}

static const struct tick_plan sparse = {.ticks_class = "Ticks"};
static const struct tick_plan dense = {.ticks_class = "Ticks", .is_dense = true};
static const struct tick_plan *plan; // or NULL for detours

static int choose_plan(void **state)
{
    plan = *state;
    return 0;
}

#define TEST_WITH(plan, test)                                                                      \
    cmocka_unit_test_prestate_setup_teardown(test, choose_plan, NULL, (void *)(plan))

// The input has an allocation of its own, so that ASan sees a read past its end.
static uint8_t *rewrite(const uint8_t *bytes, size_t *size)
{
    uint8_t *exact = memcpy(allocate(*size), bytes, *size);
    uint8_t *result = plan ? tick_sites_add(exact, size, plan) : detours_add(exact, size, "Ticks");
    free(exact);
    return result;
}

static void assert_becomes(struct method before, struct method after)
{
    struct buffer input = class_with(before, false), expected = class_with(after, true);
    size_t size = input.size;
    uint8_t *result = rewrite(input.data, &size);
    assert_non_null(result);
    assert_int_equal(size, expected.size);
    assert_memory_equal(result, expected.data, size);
    free(result);
    free(input.data);
    free(expected.data);
}

static void assert_left_alone(struct method method)
{
    struct buffer input = class_with(method, false);
    size_t size = input.size;
    assert_null(rewrite(input.data, &size));
    assert_int_equal(size, input.size);
    free(input.data);
}

static void a_method_without_a_loop_is_left_alone(void **state)
{
    assert_left_alone(
        (struct method){.code = BYTES(OP(iload_0), WITH(ifeq, 4), OP(nop), OP(return ))});
}

static void a_backward_branch_takes_a_detour_and_no_line_moves(void **state)
{
    struct piece lines = BYTES(U2(0), U2(10), U2(4), U2(11));
    assert_becomes(
        (struct method){.code = BYTES(OP(iload_0), WITH(ifne, -1), OP(return )), .lines = lines},
        (struct method){.code = BYTES(OP(iload_0), WITH(ifne, 4), OP(return ),
                                      WITH(invokestatic, TICK), WITH(goto, -8)),
                        .lines = lines});
}

static void a_detour_is_in_the_try_blocks_of_its_branch_only(void **state)
{
#define HANDLERS U2(0), U2(1), U2(4), U2(0), U2(1), U2(4), U2(4), U2(CLASS)
    assert_becomes((struct method){.code = BYTES(OP(nop), WITH(goto, -1), OP(athrow)),
                                   .handlers = BYTES(HANDLERS)},
                   (struct method){.code = BYTES(OP(nop), WITH(goto, 4), OP(athrow),
                                                 WITH(invokestatic, TICK), WITH(goto, -8)),
                                   .handlers = BYTES(HANDLERS, U2(5), U2(11), U2(4), U2(CLASS))});
}

// These five bytes are `int i = 0;` and the operands of `i < array.length`.
#define OVER_ARRAY OP(iconst_0), OP(istore_1), OP(iload_1), OP(aload_0), OP(arraylength)
#define STEP(by) OP(iinc), 1, by

static void a_plain_loop_counts_its_turns_as_it_ends(void **state)
{
    assert_becomes((struct method){.code = BYTES(OVER_ARRAY, WITH(if_icmpge, 9), STEP(1),
                                                 WITH(goto, -9), OP(return ))},
                   (struct method){.code = BYTES(OVER_ARRAY, WITH(if_icmpge, 10), STEP(1),
                                                 WITH(goto, -9), OP(return ), OP(iload), 1,
                                                 WITH(invokestatic, TICK_MANY), WITH(goto, -6))});
}

static void a_loop_with_another_step_ticks_at_each_turn(void **state)
{
    assert_becomes(
        (struct method){
            .code = BYTES(OVER_ARRAY, WITH(if_icmpge, 9), STEP(2), WITH(goto, -9), OP(return ))},
        (struct method){.code = BYTES(OVER_ARRAY, WITH(if_icmpge, 9), STEP(2), WITH(goto, 4),
                                      OP(return ), WITH(invokestatic, TICK), WITH(goto, -16))});
}

static void a_loop_with_a_call_ticks_at_each_turn(void **state)
{
#define WITH_CALL OVER_ARRAY, WITH(if_icmpge, 12), WITH(invokestatic, CONSTRUCTOR), STEP(1)
    assert_becomes((struct method){.code = BYTES(WITH_CALL, WITH(goto, -12), OP(return ))},
                   (struct method){.code = BYTES(WITH_CALL, WITH(goto, 4), OP(return ),
                                                 WITH(invokestatic, TICK), WITH(goto, -19))});
}

#define VARIABLE(start, length, slot) U2(start), U2(length), U2(NAME), U2(TYPE), U2(slot)

static void a_recursive_method_gets_a_prologue_and_its_tables_move(void **state)
{
#define RECURSION WITH(invokestatic, OWN_METHOD), OP(return ), OP(athrow)
    assert_becomes((struct method){.code = BYTES(RECURSION),
                                   .handlers = BYTES(U2(0), U2(3), U2(4), U2(CLASS)),
                                   .lines = BYTES(U2(0), U2(10), U2(3), U2(11)),
                                   .variables = BYTES(VARIABLE(0, 5, 0), VARIABLE(3, 2, 1))},
                   (struct method){.code = BYTES(WITH(invokestatic, TICK), OP(nop), RECURSION),
                                   .handlers = BYTES(U2(4), U2(7), U2(8), U2(CLASS)),
                                   .lines = BYTES(U2(0), U2(10), U2(7), U2(11)),
                                   .variables = BYTES(VARIABLE(0, 9, 0), VARIABLE(7, 2, 1))});
}

static void a_constructor_that_calls_its_parents_is_not_recursive(void **state)
{
    assert_left_alone(
        (struct method){.is_constructor = true,
                        .code = BYTES(OP(aload_0), WITH(invokespecial, CONSTRUCTOR), OP(return ))});
}

static void operands_are_not_taken_for_branches(void **state)
{
    enum { DECOY = JVM_OPC_goto << 16 | 0xffff };
    assert_left_alone(
        (struct method){.code = BYTES(OP(iload_0), OP(lookupswitch), 0, 0, U4(19), U4(1), U4(DECOY),
                                      U4(19), OP(wide), OP(iinc), 0, WITH(goto, -1), OP(return ))});
}

static void a_switch_is_padded_to_a_multiple_of_four(void **state)
{
    for (size_t at = 0; at < 4; at++) {
        uint8_t table[] = {U4(0), U4(0), U4(-1), U4(1), U4(0), U4(0), U4(0)}; // -1, 0 and 1
        table[at] = JVM_OPC_tableswitch;
        assert_int_equal(bytecode_size(table, at, sizeof table), sizeof table - at);
        assert_int_equal(bytecode_size(table, at, sizeof table - 1), 0);
    }
}

// An offset has 16 bits, so a loop at the start of a long method cannot reach the end.
static void a_loop_out_of_reach_gets_no_detour(void **state)
{
    enum { SIZE = 33000 };
    uint8_t *code = memcpy(allocate(SIZE), (uint8_t[]){OP(nop), WITH(goto, -1)}, 4);
    assert_left_alone((struct method){.code = {code, SIZE}});
    free(code);
}

#define A_TICK WITH(invokestatic, TICK)

static void a_tick_joins_the_line_and_the_try_block_of_its_branch(void **state)
{
    assert_becomes(
        (struct method){.code = BYTES(OP(iload_0), WITH(ifeq, 6), WITH(goto, -4), OP(return )),
                        .handlers = BYTES(U2(4), U2(7), U2(7), U2(CLASS)),
                        .lines = BYTES(U2(0), U2(10), U2(4), U2(11), U2(7), U2(12)),
                        .variables = BYTES(VARIABLE(1, 6, 1))},
        (struct method){.code =
                            BYTES(OP(iload_0), WITH(ifeq, 9), A_TICK, WITH(goto, -7), OP(return )),
                        .handlers = BYTES(U2(4), U2(10), U2(10), U2(CLASS)),
                        .lines = BYTES(U2(0), U2(10), U2(4), U2(11), U2(10), U2(12)),
                        .variables = BYTES(VARIABLE(1, 9, 1))});
}

// The first frame has an object that is not initialised, and the second no longer fits in one byte.
static void stack_maps_move_with_the_code(void **state)
{
    enum { ONE_ITEM = 64, SAME_FAR = 251, FAR = 63 };
    uint8_t before[3 + FAR + 4] = {WITH(new, CLASS), WITH(invokespecial, CONSTRUCTOR),
                                   [3 + FAR] = WITH(goto, 0)};
    uint8_t after[sizeof before + 6] = {A_TICK, WITH(new, CLASS), WITH(invokespecial, CONSTRUCTOR),
                                        [6 + FAR] = A_TICK, WITH(goto, -3)};
    assert_becomes((struct method){.code = {before, sizeof before},
                                   .stack_map_count = 3,
                                   .stack_maps = BYTES(ONE_ITEM + 3, JVM_ITEM_Uninitialized, U2(0),
                                                       2, FAR - 1)},
                   (struct method){.code = {after, sizeof after},
                                   .stack_map_count = 3,
                                   .stack_maps = BYTES(ONE_ITEM + 6, JVM_ITEM_Uninitialized, U2(3),
                                                       2, SAME_FAR, U2(FAR + 2))});
}

static void a_switch_that_jumps_back_ticks_and_is_padded_anew(void **state)
{
    assert_becomes((struct method){.code = BYTES(OP(iload_0), OP(lookupswitch), 0, 0, U4(19), U4(1),
                                                 U4(-7), U4(-1), OP(return ))},
                   (struct method){.code = BYTES(OP(iload_0), A_TICK, OP(lookupswitch), 0, 0, 0,
                                                 U4(20), U4(1), U4(-7), U4(-4), OP(return ))});
}

static void a_plain_loop_counts_its_bound_first_and_ticks_in_late_turns(void **state)
{
    assert_becomes((struct method){.code = BYTES(OP(iconst_0), OP(istore_1), OP(iload_1),
                                                 OP(aload_0), OP(arraylength), WITH(if_icmpge, 9),
                                                 OP(iinc), 1, 1, WITH(goto, -9), OP(return ))},
                   (struct method){
                       .more_stack = 3,
                       .code = BYTES(OP(iconst_0), OP(aload_0), OP(arraylength),
                                     WITH(invokestatic, TICK_MANY), OP(istore_1), OP(iload_1),
                                     OP(aload_0), OP(arraylength), WITH(if_icmpge, 23), OP(iinc), 1,
                                     1, OP(iload), 1, WITH(sipush, 4096), OP(bipush), 10, OP(ishl),
                                     WITH(if_icmplt, -17), A_TICK, WITH(goto, -23), OP(return ))});
}

static void a_bound_that_could_throw_elsewhere_is_not_read_early(void **state)
{
    struct piece before =
        BYTES(OVER_ARRAY, WITH(if_icmpge, 9), STEP(1), WITH(goto, -9), OP(return ));
    struct piece after =
        BYTES(OP(iconst_0), OP(bipush), 100, WITH(invokestatic, TICK_MANY), OP(istore_1),
              OP(iload_1), OP(aload_0), OP(arraylength), WITH(if_icmpge, 23), STEP(1), OP(iload), 1,
              WITH(sipush, 4096), OP(bipush), 10, OP(ishl), WITH(if_icmplt, -17), A_TICK,
              WITH(goto, -23), OP(return ));
    assert_becomes((struct method){.code = before, .lines = BYTES(U2(2), U2(11))},
                   (struct method){.more_stack = 3, .code = after, .lines = BYTES(U2(7), U2(11))});
    assert_becomes((struct method){.code = before, .handlers = BYTES(U2(2), U2(14), U2(14), U2(0))},
                   (struct method){.more_stack = 3,
                                   .code = after,
                                   .handlers = BYTES(U2(7), U2(33), U2(33), U2(0))});
}

static void a_dense_tick_comes_between_a_read_and_a_write(void **state)
{
    assert_becomes(
        (struct method){.code = BYTES(OP(dup2), OP(iaload), OP(ineg), OP(iastore), OP(return ))},
        (struct method){.code = BYTES(OP(dup2), A_TICK, OP(iaload), OP(ineg), A_TICK, OP(iastore),
                                      OP(return ))});
}

// Dense ticks would put the loop's head out of its branch's reach.
static void a_long_method_gets_sparse_ticks_in_place_of_dense_ones(void **state)
{
    enum { READS = 9000 };
    static uint8_t before[READS + 3], after[READS + 6];
    memcpy((uint8_t *)memset(before, OP(iaload), READS) + READS, (uint8_t[]){WITH(goto, -READS)},
           3);
    memcpy((uint8_t *)memset(after, OP(iaload), READS) + READS,
           (uint8_t[]){A_TICK, WITH(goto, -READS - 3)}, 6);
    assert_becomes((struct method){.code = {before, sizeof before}},
                   (struct method){.code = {after, sizeof after}});
}

static struct buffer class_with_everything(void)
{
    return class_with((struct method){.code = BYTES(OVER_ARRAY, WITH(if_icmpge, 9), STEP(1),
                                                    WITH(goto, -9), RECURSION, WITH(goto, -5)),
                                      .handlers = BYTES(U2(0), U2(22), U2(18), U2(0)),
                                      .lines = BYTES(U2(0), U2(10), U2(14), U2(11)),
                                      .variables = BYTES(VARIABLE(2, 12, 1)),
                                      .stack_map_count = 2,
                                      .stack_maps = BYTES(252, U2(2), JVM_ITEM_Integer, 11)},
                      false);
}

// The last two bytes count the class's own attributes, which are copied unread.
static void a_class_that_is_cut_short_is_refused(void **state)
{
    struct buffer input = class_with_everything();
    for (size_t size = 0; size < input.size - 2; size++)
        assert_null(rewrite(input.data, &(size_t){size}));
    free(input.data);
}

static void any_damaged_byte_is_refused_or_rewritten_within_bounds(void **state)
{
    struct buffer input = class_with_everything();
    size_t refused = 0, rewritten = 0;
    for (size_t at = 0; at < input.size; at++) {
        for (int step = 0; step <= UINT8_MAX; step++) {
            input.data[at]++; // which ends at the value that it had
            size_t size = input.size;
            uint8_t *result = rewrite(input.data, &size);
            assert_true(result ? size > input.size : size == input.size);
            ++*(result ? &rewritten : &refused);
            free(result);
        }
    }
    assert_true(refused && rewritten);
    free(input.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_method_without_a_loop_is_left_alone),
        cmocka_unit_test(a_backward_branch_takes_a_detour_and_no_line_moves),
        cmocka_unit_test(a_detour_is_in_the_try_blocks_of_its_branch_only),
        cmocka_unit_test(a_plain_loop_counts_its_turns_as_it_ends),
        cmocka_unit_test(a_loop_with_another_step_ticks_at_each_turn),
        cmocka_unit_test(a_loop_with_a_call_ticks_at_each_turn),
        cmocka_unit_test(a_recursive_method_gets_a_prologue_and_its_tables_move),
        cmocka_unit_test(a_constructor_that_calls_its_parents_is_not_recursive),
        cmocka_unit_test(operands_are_not_taken_for_branches),
        cmocka_unit_test(a_switch_is_padded_to_a_multiple_of_four),
        cmocka_unit_test(a_loop_out_of_reach_gets_no_detour),
        cmocka_unit_test(a_class_that_is_cut_short_is_refused),
        cmocka_unit_test(any_damaged_byte_is_refused_or_rewritten_within_bounds),
        TEST_WITH(&sparse, a_method_without_a_loop_is_left_alone),
        TEST_WITH(&sparse, a_tick_joins_the_line_and_the_try_block_of_its_branch),
        TEST_WITH(&sparse, stack_maps_move_with_the_code),
        TEST_WITH(&sparse, a_switch_that_jumps_back_ticks_and_is_padded_anew),
        TEST_WITH(&sparse, a_plain_loop_counts_its_bound_first_and_ticks_in_late_turns),
        TEST_WITH(&sparse, a_bound_that_could_throw_elsewhere_is_not_read_early),
        TEST_WITH(&sparse, any_damaged_byte_is_refused_or_rewritten_within_bounds),
        TEST_WITH(&dense, a_dense_tick_comes_between_a_read_and_a_write),
        TEST_WITH(&dense, a_long_method_gets_sparse_ticks_in_place_of_dense_ones),
        TEST_WITH(&dense, any_damaged_byte_is_refused_or_rewritten_within_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
