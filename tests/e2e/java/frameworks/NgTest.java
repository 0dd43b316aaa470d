package frameworks;

import static org.testng.Assert.assertEquals;

import java.util.concurrent.CountDownLatch;
import org.testng.*;
import org.testng.annotations.*;
import org.testng.asserts.SoftAssert;

public class NgTest {
    static int tries;

    public static class Once implements IRetryAnalyzer {
        boolean hasRetried;

        @Override public boolean retry(ITestResult result) {
            return !hasRetried && (hasRetried = true);
        }
    }

    @Test public void passes() {
        assertEquals(1, 1); // passes
    }

    @DataProvider public Object[][] drinks() {
        return new Object[][] {{"tea", 3}, {"coffee", 5}};
    }

    @Test(dataProvider = "drinks") public void measures(String drink, int length) {
        assertEquals(drink.length(), length); // each
    }

    @Test(retryAnalyzer = Once.class) public void settles() {
        assertEquals(++tries, 2);
    }

    @Test(timeOut = 200) public void waits() throws Exception {
        CountDownLatch never = new CountDownLatch(1);
        never.await(); // waits
    }

    @Test(expectedExceptions = IllegalStateException.class) public void expects() {
        Math.abs(-1);
    } // expects

    @Test(dependsOnMethods = "expects") public void depends() {}

    @Test public void checksSoftly() {
        SoftAssert softly = new SoftAssert();
        softly.assertEquals(1, 2); // soft
        softly.assertEquals(3, 4); // soft again
        softly.assertAll();
    }

    @Test public void skips() {
        throw new SkipException("not today");
    }

    @AfterClass(alwaysRun = true) public void disconnect() {
        throw new IllegalStateException("no database"); // unready
    }
}
