package frameworks;

import static org.junit.Assert.assertEquals;

import org.junit.Test;
import org.junit.runner.JUnitCore;

public class FlakyTest {
    static int tries;

    static int count() {
        return ++tries; // count
    }

    @Test public void first() {
        count();
    }

    @Test public void settles() {
        assertEquals(0, count() / 4 - 1); // settles
    }

    // What it prints would show a hook that drew a hash, loaded a class or added a frame.
    public static void main(String[] args) {
        count();
        String trace = JUnitCore.runClasses(FlakyTest.class).getFailures().get(0).getTrace();
        JUnitCore.runClasses(FlakyTest.class);
        count();
        System.out.println(trace + new Object().hashCode());
    }
}
