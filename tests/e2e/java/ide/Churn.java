// Makes objects that look alike, and collects garbage often, for ChurnIde.java. Each box has a number
// of its own.
package ide;

import java.net.*;
import java.util.*;
import java.util.concurrent.*;

public class Churn {
    public static class Box {
        static int made;
        final int number = made++;
        Box next;
    }

    static final Map<Integer, Box> boxes = new HashMap<>();
    static byte[] garbage;

    static void waste(int megabytes) {
        for (int i = 0; i < megabytes * 64; i++) garbage = new byte[1 << 14];
    }

    static Box[] all() {
        waste(Box.made % 3 == 0 ? 12 : 0);
        return boxes.values().toArray(Box[]::new);
    }

    static void turn(Random random) {
        Box fresh = new Box();
        fresh.next = boxes.put(random.nextInt(6), fresh);
        if (fresh.next != null) fresh.next.next = null;
        waste(random.nextInt(3) == 0 ? 5 : 0); // turn
        // So many events leave the boxes of other turns too far away to come along with a move.
        for (int i = Box.made % 4 == 0 ? 10_000 : 0; i > 0; i--) System.nanoTime();
    }

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static int slowly() {
        return fibonacci(25); // recurse
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        for (int round = 0; round < 12; round++) turn(random);
        URL[] path = {Churn.class.getProtectionDomain().getCodeSource().getLocation()};
        Object foreign = new URLClassLoader(path, null).loadClass(Box.class.getName()).getConstructor().newInstance();
        Box own = new Box();
        slowly(); // namesakes

        ExecutorService pool;
        try {
            pool = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        } catch (NoSuchMethodException old) {
            pool = Executors.newCachedThreadPool();
        }
        CountDownLatch gate = new CountDownLatch(2);
        for (int i = 0; i < 2; i++) {
            Box held = new Box();
            pool.submit(() -> {
                gate.countDown(); // arrive
                gate.await();
                return held.number; // leave
            });
        }
        pool.shutdown();
        pool.awaitTermination(1, TimeUnit.MINUTES);
    }
}
