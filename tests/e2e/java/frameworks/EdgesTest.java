package frameworks;

import static org.junit.Assert.assertEquals;

import java.util.stream.IntStream;
import org.junit.*;

public class EdgesTest {
    int count;

    @Before public void open() {
        count = 3;
    }

    @After public void close() {
        count = 0;
    }

    @Test public void sums() {
        int sum = IntStream.rangeClosed(1, count).map(each -> each).sum(); // first
        assertEquals(6, sum);
    } // last

    @Test(timeout = 100_000) public void hurries() {
        assertEquals(3, count); // hurries
    } // hurried

    static int twice(int number) {
        return 2 * number; // twice
    }

    @Test public void fails() {
        assertEquals(7, twice(count)); // fails
    }
}
