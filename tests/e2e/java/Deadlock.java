// Two threads each take the lock that the other wants.
import java.util.concurrent.Phaser;

public class Deadlock {
    static final Phaser both = new Phaser(2);

    static void take(Object first, Object second) {
        synchronized (first) {
            both.arriveAndAwaitAdvance();
            synchronized (second) {
                System.out.println("unreachable");
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Thread left = new Thread(() -> take("fork", "knife"), "left");
        Thread right = new Thread(() -> take("knife", "fork"), "right");
        left.start();
        right.start();
        while (left.getState() != Thread.State.BLOCKED || right.getState() != Thread.State.BLOCKED)
            Thread.sleep(1);
        System.exit(3);
    }
}
