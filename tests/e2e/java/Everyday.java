// Ordinary calls whose results hang on the machine, on addresses, or on what has been compiled.
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;

public class Everyday {
    static long fib(int n) {
        switch (n) {
            case 0, 1:
                return n;
            default:
                try {
                    return fib(n - 1) + fib(n - 2);
                } catch (IllegalStateException never) {
                    return -1;
                }
        }
    }

    static String dive(int depth) {
        if (depth > 0) return dive(depth - 1); // dive
        String bottom = "bottom " + depth;
        try {
            throw new IllegalStateException(); // throw
        } catch (IllegalStateException thrown) {
            return bottom + " " + thrown.getStackTrace()[0].getLineNumber();
        }
    }

    static int total(int[] numbers) {
        int total = 0;
        for (int i = 0; i < numbers.length; i++) {
            if (numbers[i] < 0) continue;
            try {
                total += 100 / numbers[i];
            } catch (ArithmeticException zero) {
                total++;
            }
        }
        return total; // total
    }

    static void tidy(int turn) {
        try {
            if (turn == 1) throw new IllegalStateException();
        } finally {
            String.valueOf( // finally
                Math.abs(turn));
        }
    }

    public static void main(String[] args) throws Exception {
        Runnable lambda = () -> {};
        System.out.println(lambda + " " + ManagementFactory.getPlatformMBeanServer().getMBeanCount());
        System.out.println(InetAddress.getLoopbackAddress() + " " + Collections.list(NetworkInterface.getNetworkInterfaces()));

        try (WatchService watcher = FileSystems.getDefault().newWatchService()) {
            Path file = Files.writeString(Path.of("first"), "text");
            Path.of(".").register(watcher, StandardWatchEventKinds.ENTRY_CREATE);
            Files.copy(file, Path.of("second"), StandardCopyOption.COPY_ATTRIBUTES);
            System.out.println(watcher.take().pollEvents().get(0).context());
        }

        Object unused = new Object();
        WeakReference<Object> weak = new WeakReference<>(unused);
        long sum = 0;
        for (int i = 0; i < 3_000_000; i++) sum += i;
        System.gc();
        System.out.println(sum + " " + (weak.get() == null));

        int[] numbers = new int[200_000];
        Arrays.setAll(numbers, i -> i < 4 ? i - 1 : 50);
        System.out.println(total(numbers));
        System.out.println(dive(2));
        for (int turn = 0; turn < 3; turn++) {
            try {
                tidy(turn);
            } catch (IllegalStateException expected) {
            }
        }
        try {
            Executors.newSingleThreadExecutor().submit(() -> fib(99)).get(50, TimeUnit.MILLISECONDS);
        } catch (TimeoutException expected) {
            System.out.println("timeout");
        }
        System.exit(0);
    }
}
