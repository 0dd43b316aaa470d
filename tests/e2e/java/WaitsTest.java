import java.util.concurrent.*;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.Test;

/** Each test runs out of time in a way of its own. The comments mark what `why` must name. */
public class WaitsTest {
    static Thread start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    @Test(timeout = 300)
    public void thrown() throws Exception {
        CountDownLatch loaded = new CountDownLatch(1);
        start("loader", () -> {
            Integer.parseInt("12x"); // cause: thrown
            loaded.countDown();
        });
        loaded.await(); // wait: thrown
    }

    CountDownLatch served;

    void onServed() {
        served.countDown();
    }

    void serve(Executor executor, boolean isKeptAlive) {
        if (!isKeptAlive) { // cause: referred
            executor.execute(this::onServed);
        }
    }

    @Test(timeout = 300)
    public void referred() throws Exception {
        served = new CountDownLatch(1);
        serve(Runnable::run, false);
        served = new CountDownLatch(1);
        serve(Runnable::run, true);
        served.await(); // wait: referred
    }

    static void deliver(CompletableFuture<String> reply, int status) {
        if (status == 200) { // cause: skipped
            reply.complete("ok");
        }
    }

    @Test
    public void skipped() throws Exception {
        CompletableFuture<String> reply = new CompletableFuture<>();
        start("courier", () -> deliver(reply, 204)).join();
        reply.get(20, TimeUnit.MILLISECONDS); // wait: skipped
    }

    @Test(timeout = 300)
    public void early() throws Exception {
        Object bell = new Object();
        start("ringer", () -> {
            synchronized (bell) {
                bell.notifyAll(); // cause: early
            }
        }).join();
        synchronized (bell) {
            bell.wait(); // wait: early
        }
    }

    final Object ledger = new Object();
    final ReentrantLock till = new ReentrantLock();

    @Test(timeout = 300)
    public void deadlock() throws Exception {
        till.lock(); // cause: deadlock
        Thread clerk = start("clerk", () -> {
            synchronized (ledger) { // took: deadlock
                till.lock();
            }
        });
        while (!till.hasQueuedThread(clerk)) Thread.sleep(1);
        synchronized (ledger) { // wait: deadlock
            till.unlock();
        }
    }

    static void count(ReentrantLock lock, int items) {
        lock.lock();
        if (items == 0) return; // cause: kept
        lock.unlock();
    }

    @Test(timeout = 300)
    public void kept() throws Exception {
        ReentrantLock lock = new ReentrantLock();
        start("counter", () -> count(lock, 0)).join();
        lock.lockInterruptibly(); // wait: kept
    }

    volatile boolean isOpen;

    @Test(timeout = 300)
    public void polling() throws Exception {
        while (!isOpen) { // cause: polling
            Thread.sleep(10); // wait: polling
        }
    }

    static void produce(BlockingQueue<String> jobs, int stock) {
        if (stock > 3) jobs.add("job"); // cause: empty
    }

    @Test(timeout = 300)
    public void empty() throws Exception {
        BlockingQueue<String> jobs = new LinkedBlockingQueue<>();
        start("producer", () -> produce(jobs, 3));
        jobs.take(); // wait: empty
    }

    static void borrow(Semaphore seats, int guests) throws InterruptedException {
        seats.acquire(); // wait: permit
        if (guests == 0) return; // cause: permit
        seats.release();
    }

    @Test(timeout = 300)
    public void permit() throws Exception {
        Semaphore seats = new Semaphore(1);
        borrow(seats, 0);
        borrow(seats, 1);
    }

    @Test(timeout = 300)
    public void signalled() throws Exception {
        ReentrantLock lock = new ReentrantLock();
        Condition ready = lock.newCondition();
        lock.lock();
        ready.signalAll(); // cause: signalled
        ready.await(); // wait: signalled
    }
}
