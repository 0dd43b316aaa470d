// Reads how much memory it uses, and runs out of both stack and heap.
import java.lang.management.*;

public class Limits {
    static void descend() {
        descend();
    }

    public static void main(String[] args) {
        System.out.println(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage());
        System.out.println(ManagementFactory.getOperatingSystemMXBean().getSystemLoadAverage());
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() == MemoryType.HEAP) System.out.println(pool.getPeakUsage());
        }
        try {
            descend();
        } catch (StackOverflowError expected) {
            System.out.println("deep");
        }
        try {
            System.out.println(new long[1 << 28].length);
        } catch (OutOfMemoryError expected) {
            System.out.println("large");
        }
    }
}
