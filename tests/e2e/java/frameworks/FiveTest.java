package frameworks;

import static org.junit.jupiter.api.Assertions.*;
import static org.junit.jupiter.api.DynamicContainer.dynamicContainer;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.util.concurrent.*;
import java.util.stream.Stream;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FiveTest {
    static int share(int people) {
        return 100 / people; // cause
    }

    @Test @DisplayName("has a title") void passes() {
        assertEquals(50, share(2)); // passes
    }

    @ParameterizedTest(name = "n={0}") @ValueSource(ints = {2, 3}) void isEven(int number) {
        assertEquals(0, number % 2); // each
    }

    @RepeatedTest(value = 2, name = "round {currentRepetition}") void repeats() {}

    @TestFactory Stream<DynamicNode> makes() {
        return Stream.of(dynamicContainer("drinks", Stream.of(
            dynamicTest("thé 🍵", () -> {}),
            dynamicTest("coffee", () -> fail("bitter"))))); // dynamic
    }

    @Test @Timeout(value = 200, unit = TimeUnit.MILLISECONDS) void waits() throws Exception {
        CountDownLatch never = new CountDownLatch(1);
        never.await(); // waits
    }

    @Test void checksAll() {
        assertAll(
            () -> assertEquals(1, 2), // all
            () -> assertEquals(3, 4)); // all again
    }

    @Test void wraps() throws Exception {
        FutureTask<Integer> task = new FutureTask<>(() -> share(0));
        new Thread(task).start();
        task.get(); // wraps
    }

    @Test void assumes() {
        Assumptions.assumeTrue(false);
    }

    @Test @Disabled void disabled() {}

    @Nested @Disabled class Shut {
        @Test void first() {}

        @Test void second() {}
    }

    @Nested class Inner {
        @Test void fails() {
            assertTrue(false, "inner"); // inner
        }
    }

    @Nested @TestInstance(TestInstance.Lifecycle.PER_CLASS) class Unready {
        @BeforeAll void connect() {
            throw new IllegalStateException("no database"); // unready
        }

        @Test void neverRuns() {}
    }
}
