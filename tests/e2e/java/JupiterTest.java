import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class JupiterTest {
    @Test
    void counts() {
        assertEquals(3, "four".length()); // check
    }
}
