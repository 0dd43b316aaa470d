import static org.junit.Assert.assertEquals;

import java.util.*;
import org.junit.*;
import org.junit.runners.MethodSorters;

/** Each test but the first passes with one setting, and fails with another. */
@FixMethodOrder(MethodSorters.NAME_ASCENDING)
public class RaceTest {
    static final List<String> coupons = new ArrayList<>();
    static final boolean OVERLAPS = Boolean.getBoolean("overlaps");
    volatile int total;

    @Test
    public void aSaleBegins() {
        if (OVERLAPS) coupons.add("half off");
    }

    @Test
    public void charges() {
        int cents = 100;
        cents /= coupons.isEmpty() ? 1 : 2; // leaked
        assertEquals(100, cents);
    }

    @Test
    public void converts() {
        int rate = 1;
        if ("yen".equals(System.getenv("CURRENCY")))
            rate = 150; // input
        assertEquals(1, rate);
    }

    @Test
    public void discounts() {
        int cents = 0, items = 0;
        for (int round = 0; round < 3; round++) {
            if ((round == 0) != OVERLAPS)
                cents += 10; // each round
            items++;
            items++;
        }
        assertEquals(items + 4, cents);
    }

    /** The setting decides when the clerk runs, with no branch that differs. */
    @Test
    public void counts() throws InterruptedException {
        Thread clerk = new Thread(() -> total += 5, "clerk"); // clerk
        Thread[] byOverlap = {new Thread(), clerk};
        int overlaps = Boolean.compare(OVERLAPS, false);
        int before = total;
        byOverlap[overlaps].start();
        byOverlap[overlaps].join(); // join
        total = before + 10;
        byOverlap[1 - overlaps].start();
        clerk.join();
        assertEquals(15, total);
    }
}
