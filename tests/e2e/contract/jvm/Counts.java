// The twin of counts.js. A comment that ends in x says how often its line runs.
import java.util.List;

public class Counts {
    static int check(int n) {
        if (n > 2) throw new IllegalStateException("d\u00e9j\u00e0"); // 5x
        int twice = n * 2; // 3x
        return twice; // 3x
    } // never

    static int unused(int n) {
        return check(n); // 0x
    }

    static String sign(int n, int depth) {
        String name = "zero"; // begins
        Thread.yield(); // waits
        if (depth > 0) {
            sign(-n, depth - 1); // recurses
        }
        if (n < 0) {
            name = "minus"; // minus
        } else {
            name = "plus"; // plus
        }
        return name; // named
    }

    static long spin(int turns) {
        long sum = 0; // 1x
        while (turns-- > 0) {
            sum += turns; // 100000x
        }
        return sum; // spun
    }

    public static void main(String[] arguments) {
        int failures = 0;
        for (int n : List.of(1, 2, 3)) { // 1x
            try {
                if (n == 1) continue; // 3x
                check(n); // 2x
                failures *= 2; // 1x
            } catch (IllegalStateException error) {
                failures++; // 1x
            } finally {
                failures += 0; // 3x
            }
        }
        List.of(1, 2).forEach(n -> check(n)); // 1x
        boolean isUsed = failures > 9 && unused(1) > 0; // 1x
        sign(-1, 0);
        sign(1, 1);
        spin(100000);
        check(3); // 1x
        check(1); // 0x
    } // never
}
