// Handles a signal of its own, and then waits for one that ends it.
import java.util.concurrent.CountDownLatch;
import sun.misc.Signal;

public class Signals {
    public static void main(String[] args) throws Exception {
        CountDownLatch handled = new CountDownLatch(1);
        Signal.handle(new Signal("USR1"), signal -> handled.countDown());
        Signal.raise(new Signal("USR1"));
        handled.await();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("bye " + System.nanoTime())));
        System.out.println("pid " + ProcessHandle.current().pid());
        for (long spins = 0; ; spins++) if (spins % 1_000_000 == 0) Thread.sleep(1);
    }
}
