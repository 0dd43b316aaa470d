import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.TreeSet;

// It waits while tools look at it, and then does what they could have disturbed.
public class Watched {
    public static void main(String[] args) throws Exception {
        System.out.println("pid " + ProcessHandle.current().pid());
        System.in.read();
        System.out.println("from " + System.getProperty("first") + ", " + System.getProperty("last"));
        System.out.println(ManagementFactory.getRuntimeMXBean().getInputArguments());
        System.out.println("references take " + sun.misc.Unsafe.ARRAY_OBJECT_INDEX_SCALE);

        TreeSet<String> names = new TreeSet<>();
        Thread.getAllStackTraces().keySet().forEach(thread -> names.add(thread.getName()));
        System.out.println(names + " " + new Thread().getId());
        System.getProperties().store(new StringWriter(), null);
        System.out.println(new Object().hashCode());
    }

    // javac does not show this package. JDK 17 also takes a mode.
    static class Counters {
        public static void main(String[] args) throws Exception {
            Class<?> type = Class.forName("jdk.internal.perf.Perf");
            Object perf = type.getMethod("getPerf").invoke(null);
            Object counters;
            try {
                counters = type.getMethod("attach", int.class).invoke(perf, 0);
            } catch (NoSuchMethodException older) {
                counters = type.getMethod("attach", int.class, String.class).invoke(perf, 0, "r");
            }
            System.out.println(Integer.toHexString(((ByteBuffer) counters).getInt(0)));
        }
    }

    static class Flight {
        public static void main(String[] args) {
            try (jdk.jfr.Recording recording = new jdk.jfr.Recording()) {
                recording.start();
                System.out.println(recording.getState());
            }
        }
    }
}
