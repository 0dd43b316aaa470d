// The twin of late.js, as two tests.
import java.util.*;
import org.junit.*;

@FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING)
public class Late {
    static int rate = 20;
    static final Map<String, Integer> totals = new HashMap<>();

    static void book(int order) {
        totals.merge("customer " + order % 1000, order % 7, Integer::sum);
    }

    @Test
    public void books() {
        rate = 2; // cause
        for (int order = 0; order < 20_000_000; order++) book(order);
    }

    @Test
    public void taxes() {
        int tax = totals.size() * rate / 100;
        Assert.assertEquals(200, tax);
    }
}
