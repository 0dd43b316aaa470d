// Starts work that never ends, and looks at it from the main thread, which must get its turn.
import java.lang.management.*;
import java.math.BigInteger;
import java.util.*;
import java.util.stream.*;

public class Turns {
    static final Object lock = new Object();
    static int bound = Integer.MAX_VALUE;

    static long even(int depth) { return depth == 0 ? 1 : odd(depth - 1) + odd(depth - 1); } // calls
    static long odd(int depth) { return even(depth); }

    static void count(double sum) {
        for (int round = 0; round < bound; round++) for (int i = 0; i < bound; i++) sum /= 1.1; // counts
        System.out.println(sum);
    }

    static void spin() {
        synchronized (lock) {
            while (bound > 0) {} // spins
        }
        bound = 1;
    }

    static Thread watch(Runnable work, String place) throws InterruptedException {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
        StackTraceElement[] trace = {};
        while (trace.length == 0 || !trace[0].toString().contains(place)) {
            Thread.sleep(1);
            trace = thread.getStackTrace();
        }
        System.out.println(place.startsWith("Turns") ? trace[0] : place);
        return thread;
    }

    static class Endless implements Iterator<String> {
        public boolean hasNext() { return true; }
        public String next() { return "tea"; }
    }

    public static class Job implements Runnable {
        int done;

        public void run() {
            while (done < 3) done++;
        }
    }

    static class StrictLoader extends ClassLoader {
        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.equals("java.lang.Object") || name.equals("java.lang.Runnable")) return Class.forName(name);
            throw new ClassNotFoundException(name);
        }

        Runnable job() throws Exception {
            byte[] bytes = Turns.class.getResourceAsStream("Turns$Job.class").readAllBytes();
            return (Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    public static void main(String[] args) throws Exception {
        new StrictLoader().job().run();
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long[] spinner = {watch(Turns::spin, "Turns.spin").getId()};
        ThreadInfo info = threads.getThreadInfo(spinner, true, false, 1)[0];
        System.out.println(Arrays.toString(info.getStackTrace()) + " native " + info.isInNative()
                + ", locks in frame " + info.getLockedMonitors()[0].getLockedStackDepth());
        watch(() -> even(60), "Turns.even");
        watch(() -> count(1), "Turns.count");
        watch(() -> new Endless().forEachRemaining(Objects::hashCode), "Endless.hasNext");
        watch(() -> "a".repeat(60).matches("(.*a){12}b"), "java.util.regex.Pattern$");
        watch(() -> LongStream.range(0, Long.MAX_VALUE).sum(), "RangeLongSpliterator");
        watch(() -> BigInteger.probablePrime(16384, new Random(1)), "BigInteger.oddModPow");
    }
}
