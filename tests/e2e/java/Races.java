// Prints the name of each race that went wrong. None has a loop between its two accesses.
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

public class Races {
    static final int THREADS = 3, ROUNDS = 300;
    static int count;

    // JUnit's launcher has such events. No recorder takes them, so the recording must go on.
    static class Started extends jdk.jfr.Event {}

    static void together(Runnable step) throws InterruptedException {
        Thread[] threads = new Thread[THREADS];
        for (int i = 0; i < THREADS; i++) {
            threads[i] = new Thread(() -> {
                for (int round = 0; round < ROUNDS; round++) {
                    try {
                        step.run();
                    } catch (IndexOutOfBoundsException broken) {
                        // The sizes below show it.
                    }
                }
            });
        }
        for (Thread thread : threads) thread.start();
        for (Thread thread : threads) thread.join();
    }

    static void check(String name, int size) {
        if (size != THREADS * ROUNDS) System.out.println(name);
    }

    public static void main(String[] args) throws Exception {
        new Started().commit();
        together(() -> count++);
        check("field", count);

        Map<String, Integer> safe = new ConcurrentHashMap<>();
        together(() -> safe.put("tea", safe.getOrDefault("tea", 0) + 1));
        check("get, then put", safe.get("tea"));

        List<String> list = new ArrayList<>();
        together(() -> list.add("tea"));
        check("ArrayList", list.size());

        StringBuilder text = new StringBuilder();
        together(() -> text.append('t'));
        check("StringBuilder", text.length());

        AtomicInteger atomic = new AtomicInteger();
        together(atomic::incrementAndGet);
        check("no race", atomic.get());
    }
}
