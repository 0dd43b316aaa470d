import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;

public class Foreign {
    static final Linker LINKER = Linker.nativeLinker();

    static MethodHandle function(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().find(name).get(), type, options);
    }

    static MemorySegment callback(String name, FunctionDescriptor type, Arena arena) throws Exception {
        return LINKER.upcallStub(
                MethodHandles.lookup().findStatic(Foreign.class, name, type.toMethodType()), type, arena);
    }

    static int compare(MemorySegment left, MemorySegment right) {
        int a = left.reinterpret(4).get(JAVA_INT, 0), b = right.reinterpret(4).get(JAVA_INT, 0);
        return Integer.compare(a, b); // compare
    }

    static long run(long argument) {
        System.out.println("thread " + argument + " " + new Object().hashCode());
        return 0;
    }

    // JDK 21 has another name for it.
    static Linker.Option critical() throws Exception {
        return (Linker.Option) (Runtime.version().feature() == 21
                ? Linker.Option.class.getMethod("isTrivial").invoke(null)
                : Linker.Option.class.getMethod("critical", boolean.class).invoke(null, true));
    }

    static MemorySegment text(String text, Arena arena) {
        byte[] bytes = (text + "\0").getBytes();
        return arena.allocate(bytes.length).copyFrom(MemorySegment.ofArray(bytes));
    }

    // The Flight Recorder stops the recording before any library has been loaded.
    static class Late {
        public static void main(String[] arguments) throws Throwable {
            MemorySegment block = Arena.global().allocate(64);
            new jdk.jfr.Recording().close();
            function("free", FunctionDescriptor.ofVoid(ADDRESS)).invoke(block);
            System.out.println("freed");
        }
    }

    public static void main(String[] arguments) throws Throwable {
        try (Arena arena = Arena.ofShared()) {
            long time = (long) function("time", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG)).invoke(0L);
            int id = (int) function("getpid", FunctionDescriptor.of(JAVA_INT), critical()).invoke();
            System.out.println("own id " + (id == ProcessHandle.current().pid()) + " at " + time);

            MemorySegment numbers = arena.allocate(12).copyFrom(MemorySegment.ofArray(new int[] {3, 1, 2}));
            MemorySegment compare = callback("compare", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS), arena);
            function("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS))
                    .invoke(numbers, 3L, 4L, compare);
            System.out.println("sorted " + Arrays.toString(numbers.toArray(JAVA_INT)));

            MemorySegment thread = arena.allocate(8);
            function("pthread_create", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG))
                    .invoke(thread, 0L, callback("run", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG), arena), 7L);
            function("pthread_join", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG))
                    .invoke(thread.get(JAVA_LONG, 0), 0L);

            var pair = MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG);
            var divided = (MemorySegment) function("ldiv", FunctionDescriptor.of(pair, JAVA_LONG, JAVA_LONG))
                    .invoke(arena, 17L, 5L);
            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            function("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"))
                    .invoke(state, -1);
            var printed = FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_LONG, JAVA_INT,
                    JAVA_DOUBLE, JAVA_INT, JAVA_INT);
            function("dprintf", printed, Linker.Option.firstVariadicArg(2))
                    .invoke(1, text("%ld rest %ld errno %d, %.1f %d %d\n", arena), divided.get(JAVA_LONG, 0),
                            divided.get(JAVA_LONG, 8), state.get(JAVA_INT, 0), 0.5, 6, 7);

            MemorySegment plugin = SymbolLookup.libraryLookup("lib/libplugin.so", arena).find("plugin").get();
            System.out.println("plugin " + LINKER.downcallHandle(plugin, FunctionDescriptor.of(JAVA_INT)).invoke());
            var block = (MemorySegment) function("malloc", FunctionDescriptor.of(ADDRESS, JAVA_LONG)).invoke(9L);
            System.out.println(numbers + " " + compare + " " + plugin + " " + block);
            function("free", FunctionDescriptor.ofVoid(ADDRESS)).invoke(block);
        }
    }
}
