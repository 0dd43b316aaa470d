package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.mockStatic;
import static org.mockito.Mockito.spy;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

@TestMethodOrder(MethodOrderer.MethodName.class)
class RatesTest {
    @Test
    void adds() {
        assertEquals(23, new Rates().total(List.of(1, 2)));
    }

    @Test
    void mocks() {
        Rates rates = mock(Rates.class);
        when(rates.rate("de")).thenReturn(7);
        assertEquals(7, rates.rate("de"));
        try (var all = mockStatic(Rates.class)) {
            all.when(Rates::currency).thenReturn("USD");
            assertEquals("USD", Rates.currency());
        }
        assertEquals("EUR", Rates.currency());
        assertNull(mock(IllegalStateException.class).getMessage());
        Instant mocked = mock(Instant.class), spied = spy(Instant.ofEpochSecond(60));
        assertNull(mocked.plusSeconds(1)); // shows
    }

    @Test
    void spies() {
        int total = spy(new Rates()).total(List.of(100, 200));
        assertEquals(300, total); // fails
    }

    static void bill(Rates rates, int sum) {
        if (sum > 100) // skips
            rates.rate("far");
    }

    @Test
    void verifies() {
        Rates rates = mock(Rates.class);
        rates.total(List.of());
        bill(rates, 100);
        verify(rates).rate("far");
    }
}
