// Prints where a thread is blocked, in a method that has been compiled.
import java.lang.management.ManagementFactory;

public class Blocked {
    static final Object gate = new Object();
    static int passed;

    static void pass() {
        synchronized (gate) {
            passed++; // passed
        }
    }

    public static void main(String[] args) throws Exception {
        var threads = ManagementFactory.getThreadMXBean();
        for (int round = 0; round < 20; round++) {
            for (int i = 0; i < 30; i++) pass();
            Thread other = new Thread(Blocked::pass);
            synchronized (gate) {
                other.start();
                while (other.getState() != Thread.State.BLOCKED) Thread.sleep(1);
                System.out.println(other.getStackTrace()[0]);
                System.out.println(Thread.getAllStackTraces().get(other)[0]);
                System.out.println(threads.getThreadInfo(other.getId(), 1).getStackTrace()[0]);
                for (var info : threads.dumpAllThreads(false, false))
                    if (info.getThreadId() == other.getId()) System.out.println(info.getStackTrace()[0]);
            }
            other.join();
        }
    }
}
