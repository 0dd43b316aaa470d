package frameworks;

import org.junit.*;
import org.junit.runners.Parameterized;

@org.junit.runner.RunWith(Parameterized.class)
public class AlikeTest {
    @Parameterized.Parameter public int number;

    @Parameterized.Parameters(name = "any") public static Object[] numbers() {
        return new Object[] {1, 2};
    }

    @Test public void isEven() {
        Assert.assertEquals(0, number % 2);
    }
}
