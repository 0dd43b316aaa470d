// Overflows its stack in many ways, often enough for the compilers to change the size of frames.
import java.util.*;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntUnaryOperator;

public class Deep {
    static IntUnaryOperator lambda = n -> Deep.lambda.applyAsInt(++Deep.depth);
    static int depth, bottoms;

    static void descend() {
        depth++; // descend
        descend();
    }

    static void ping() {
        depth++;
        pong();
    }

    static void pong() {
        ping();
    }

    static void catching() {
        try {
            counting();
        } catch (StackOverflowError error) {
            bottoms++;
        }
    }

    static void counting() {
        depth++;
        catching();
    }

    static void locking() {
        ReentrantLock own = new ReentrantLock();
        own.lock();
        depth++;
        own.unlock();
        locking();
    }

    static void hash() {
        List<Object> cycle = new ArrayList<>();
        cycle.add(new Object() {
            public int hashCode() {
                return depth++;
            }
        });
        cycle.add(cycle);
        cycle.hashCode();
    }

    static void attempt(String name, Runnable recursion) {
        depth = 0;
        try {
            recursion.run(); // run
            System.out.println(name + " " + depth + " " + bottoms);
        } catch (StackOverflowError error) { // catch
            int trace = Arrays.toString(error.getStackTrace()).hashCode(); // caught
            System.out.println(name + " " + depth + " " + trace + " " + error.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 3; round++) {
            attempt("self", Deep::descend);
            attempt("mutual", Deep::ping);
            attempt("catching", Deep::catching);
            attempt("lambda", () -> lambda.applyAsInt(0));
            attempt("hash", Deep::hash);
        }
        for (Runnable recursion : List.<Runnable>of(Deep::ping, Deep::locking)) {
            Thread other = new Thread(() -> attempt("thread", recursion));
            other.start();
            other.join();
        }
        descend(); // uncaught
    }
}
