// Stands for a dependency that a user would ignore.
import java.util.function.IntSupplier;

public class Relay {
    static int relay(IntSupplier task) {
        int result = task.getAsInt(); // inRelay
        return result; // inRelay
    }
}
