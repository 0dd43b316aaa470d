// Every way in which one thread waits for another, and a data race.
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

public class Threads {
    static final StringBuffer log = new StringBuffer();
    static volatile boolean going = true;
    static int racy;

    static class Slow {
        static final long BORN = nap(5);
    }

    static long nap(int ms) {
        try {
            Thread.sleep(ms);
        } catch (InterruptedException interrupted) {
            log.append("woken ");
        }
        return System.nanoTime();
    }

    static void work(int id) {
        log.append(id + ":" + Slow.BORN + " ");
        for (int i = 0; i < 200_000; i++) {
            switch (i % 3) {
                case 0 -> racy += id;
                case 1 -> racy ^= i;
                default -> {
                    synchronized (log) {
                        for (int turn = 0; turn < 2; turn++) racy++;
                    }
                }
            }
        }
        LockSupport.parkNanos(100_000);
        log.append(new Object().hashCode() + " ");
    }

    public static void main(String[] args) throws Exception {
        Thread sleeper = new Thread(() -> nap(60_000));
        Thread spinner = new Thread(() -> {
            long spins = 0;
            while (going) spins++;
            log.append(spins + " ");
        });
        sleeper.start();
        spinner.start();
        ExecutorService pool = Executors.newFixedThreadPool(3);
        for (int id : new int[] {1, 2, 3}) pool.execute(() -> work(id));
        pool.shutdown();
        pool.awaitTermination(1, TimeUnit.MINUTES);
        sleeper.interrupt();
        going = false;
        sleeper.join();
        spinner.join();
        IntStream.range(0, 50).parallel().forEach(log::append);

        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        WeakReference<Object> weak = new WeakReference<>(new Object(), queue);
        System.gc();
        System.out.println(log + " " + racy + " " + (queue.remove() == weak));
        System.out.println(Arrays.toString(Threads.class.getDeclaredMethods()));
    }
}
