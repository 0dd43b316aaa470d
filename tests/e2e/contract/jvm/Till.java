// The twin of till.js, with one test that passes and one that fails.
import org.junit.Test;

public class Till {
    static int price(int cents) {
        return cents + 1; // price
    }

    @Test
    public void passes() {
        price(1);
    }

    @Test
    public void fails() {
        int cents = price(2);
        throw new IllegalStateException("it costs " + cents); // fail
    }
}
