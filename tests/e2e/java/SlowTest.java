import java.util.concurrent.CountDownLatch;
import org.junit.*;
import org.junit.runners.MethodSorters;

@FixMethodOrder(MethodSorters.NAME_ASCENDING)
public class SlowTest {
    static int depth(int level) {
        return depth(level + 1) + 1; // recurse
    }

    @Test
    public void overflows() {
        depth(0);
    }

    @Test
    public void passes() {}

    @Test
    public void waits() throws Exception {
        System.out.println("ready");
        new CountDownLatch(1).await(); // await
    }
}
