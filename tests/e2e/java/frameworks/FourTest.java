package frameworks;

import static org.hamcrest.CoreMatchers.is;
import static org.junit.Assert.assertEquals;

import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import org.junit.*;
import org.junit.rules.ErrorCollector;
import org.junit.rules.TestRule;
import org.junit.runner.JUnitCore;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;
import org.junit.runners.Suite;
import org.junit.runners.model.Statement;

@RunWith(Suite.class)
@Suite.SuiteClasses({
    FourTest.Plain.class, FourTest.Old.class, FourTest.Each.class, FourTest.Unready.class
})
public class FourTest {
    static final IllegalStateException SHARED = new IllegalStateException("shared");

    static class Refusal extends Exception {}

    public abstract static class Base {
        @Test public void inherited() {
            assertEquals(1, 1); // inherited
        }
    }

    public static class Plain extends Base {
        @Rule public ErrorCollector collector = new ErrorCollector();

        @Rule public TestRule around = (base, description) -> new Statement() {
            @Override public void evaluate() throws Throwable {
                base.evaluate();
            }
        };

        @Test public void compares() {
            assertEquals("tea", "coffee"); // compares
        }

        @Test(expected = IllegalStateException.class) public void expects() {
            Math.abs(-1);
        } // expects

        @Test(timeout = 200) public void waits() throws Exception {
            CountDownLatch never = new CountDownLatch(1);
            never.await(); // waits
        }

        @Test public void collects() {
            collector.checkThat(1, is(2)); // collects
            collector.checkThat(3, is(4)); // collects again
        }

        @Test public void neverThrows() {
            collector.addError(new Refusal()); // never thrown
            Math.abs(-1);
        }

        @Test public void throwsShared() {
            throw SHARED; // shared
        }

        @Test public void throwsSharedToo() {
            throw SHARED; // shared too
        }

        @Test public void assumes() {
            Assume.assumeTrue(false);
        }

        @Test @Ignore public void ignored() {}

        @Test(timeout = 100_000) public void runsAnother() {
            assertEquals(1, new JUnitCore().run(Old.class).getFailureCount());
        }
    }

    public static class Old extends junit.framework.TestCase {
        public void testAdds() {
            assertEquals(3, 1 + 1); // old
        }
    }

    @RunWith(Parameterized.class)
    public static class Each {
        @Parameterized.Parameter public int number;

        @Parameterized.Parameters(name = "n={0}") public static Iterable<Object[]> numbers() {
            return Arrays.asList(new Object[][] {{2}, {3}});
        }

        @Test public void isEven() {
            assertEquals(0, number % 2); // each
        }
    }

    public static class Unready {
        @BeforeClass public static void connect() {
            throw new IllegalStateException("no database"); // unready
        }

        @Test public void neverRuns() {}
    }
}
