// Virtual threads, and a cleaner.
import java.lang.ref.Cleaner;
import java.util.concurrent.*;

public class Virtual {
    static void work(int id, StringBuffer log) throws Exception {
        Thread.sleep(id % 3); // sleep
        log.append(id + " "); // work
        if (id == 5) Integer.parseInt("five");
    }

    public static void main(String[] args) throws Exception {
        StringBuffer log = new StringBuffer();
        try (ExecutorService pool = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 20; i++) {
                int id = i;
                pool.submit(() -> {
                    work(id, log);
                    return null;
                });
            }
        }
        CountDownLatch cleaned = new CountDownLatch(1);
        Cleaner.create().register(new Object(), cleaned::countDown);
        System.gc();
        cleaned.await();
        System.out.println(log);
    }
}
