import static org.junit.Assert.assertEquals;

import org.junit.Before;
import org.junit.Test;

public class TillTest {
    int total;

    int add(int cents) {
        total += cents; // add
        return total; // return
    }

    @Before
    public void open() {
        Thread.onSpinWait();
    } // opened

    @Test
    public void addsUp() {
        for (int cents = 10; cents < 40; cents += 10) { // loop
            add(cents); // call
        }
        assertEquals(70, total); // check
    }
}
