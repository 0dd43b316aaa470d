// Each thread blocks in another way. The main thread blocks last, and makes no event after that.
import java.net.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

public class Stuck {
    interface Job {
        void run() throws Exception;
    }

    static final Object bell = "bell", gate = "gate";
    static final Lock till = new ReentrantLock();
    static final ReadWriteLock ledger = new ReentrantReadWriteLock();
    static final List<long[]> hoard = new ArrayList<>();
    static volatile boolean done;
    static long turns;

    static Thread start(String name, Job job) {
        Thread thread = new Thread(() -> {
            try {
                job.run();
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        }, name);
        thread.start();
        return thread;
    }

    static Thread block(String name, Job job) throws Exception {
        Thread thread = start(name, job);
        while (thread.getState() == Thread.State.RUNNABLE) Thread.sleep(1);
        return thread;
    }

    static void read() throws Exception {
        ledger.readLock().lock();
        Thread.sleep(1_000_000); // sleep
    }

    static void waits() throws Exception {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
        start("listener", () -> socket.getInputStream().read()); // socket
        Thread waiter = block("waiter", () -> {
            synchronized (bell) {
                bell.wait(); // wait
            }
        });
        block("joiner", () -> waiter.join()); // join
        block("first", Stuck::read);
        block("second", Stuck::read);
        block("writer", () -> ledger.writeLock().lock()); // write
        CompletableFuture<String> never = new CompletableFuture<>();
        System.out.println("ready"); // ready
        never.join(); // future
    }

    static void deadlock() throws Exception {
        till.lock();
        block("cashier", () -> {
            synchronized (gate) {
                till.lock(); // till
            }
        });
        System.out.println("ready");
        synchronized (gate) { // gate
            done = true;
        }
    }

    static void spin() {
        while (!done) turns++; // spin
        System.out.println("done");
    }

    static void interrupted() throws Exception {
        String keyboard = "sleep 0.5; kill -INT " + ProcessHandle.current().pid();
        new ProcessBuilder("sh", "-c", keyboard).start();
        Executors.newSingleThreadExecutor().submit(Stuck::spin).get();
    }

    static void backtrack() {
        System.out.println("ready");
        done = ("a".repeat(60) + "!").matches("(.*a){30}"); // regex
    }

    static void idle() throws Exception {
        block("first", Stuck::read);
        block("second", Stuck::read);
        System.out.println("ready");
    }

    static void fill() {
        while (true) hoard.add(new long[1 << 16]); // fill
    }

    static void fault() throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        ((sun.misc.Unsafe) field.get(null)).putInt(8L, 1); // fault
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "waits" -> waits();
            case "deadlock" -> deadlock();
            case "interrupted" -> interrupted();
            case "backtrack" -> backtrack();
            case "idle" -> idle();
            case "fill" -> fill();
            case "fault" -> fault();
            case "exit" -> System.exit(130);
        }
    }
}
