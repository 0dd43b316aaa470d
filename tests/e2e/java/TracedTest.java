import java.util.ArrayList;
import java.util.List;
import org.junit.Assert;
import org.junit.FixMethodOrder;
import org.junit.Test;
import org.junit.runners.MethodSorters;

/** Each way into or out of a method comes after so many calls of the JDK that a tracer rests. */
@FixMethodOrder(MethodSorters.NAME_ASCENDING)
public class TracedTest {
    static final List<String> MANY = List.of("a,".repeat(4000).split(","));
    static Thread straggler;

    /** Mockito names its classes like this. */
    static class Till$MockitoMock$x7Yq {
        Object mockitoInterceptor = new Object();
    }

    static void empty(Object any) {}

    static int loops(int left) {
        do {
            String.join("", MANY);
        } while (--left > 0);
        return left;
    }

    static int returns() {
        return String.join("", MANY).length();
    }

    static void fails() {
        List<String> copy = new ArrayList<>(MANY);
        copy.add("b");
        copy.add(null);
        copy.sort(null);
    }

    static boolean outlasts() {
        try {
            Thread.sleep(60_000);
            return false;
        } catch (InterruptedException expected) {
            return true;
        }
    }

    @Test
    public void a() {
        empty("before");
    }

    @Test
    public void b() {
        String.join("", MANY);
        empty(new Till$MockitoMock$x7Yq());
        String.join("", MANY);
        Assert.assertEquals(0, loops(3));
        returns();
        try {
            fails();
        } catch (NullPointerException expected) {
            straggler = new Thread(TracedTest::outlasts);
        }
        straggler.start();
        while (straggler.getState() != Thread.State.TIMED_WAITING) Thread.yield();
    }

    @Test
    public void c() throws InterruptedException {
        straggler.interrupt();
        straggler.join();
    }
}
