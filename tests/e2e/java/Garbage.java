// Relies on the collector, and prints when it acted, so that a replay has to agree.
import java.lang.ref.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;

public class Garbage {
    static final AtomicInteger cleaned = new AtomicInteger(), finalized = new AtomicInteger();
    static Object sink;

    static class Heavy {
        final byte[] load = new byte[20_000];

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            finalized.incrementAndGet();
        }
    }

    static int turnsUntilCleared(Reference<?> reference) {
        int turns = 0;
        for (; reference.get() != null && turns < 100_000; turns++) sink = new byte[1000];
        return turns; // cleared
    }

    static Reference<?> loadAndDrop() throws Exception {
        URL home = Garbage.class.getProtectionDomain().getCodeSource().getLocation();
        try (var loader = new URLClassLoader(new URL[] {home}, null)) {
            return new WeakReference<>(loader.loadClass("Garbage$Heavy"));
        }
    }

    public static void main(String[] args) throws Exception {
        System.out.println("turns " + turnsUntilCleared(new WeakReference<>(new Object())));

        var cache = new WeakHashMap<Object, byte[]>();
        Object key = new Object();
        cache.put(key, new byte[7]);
        long sizes = 0;
        for (int i = 0; i < 4000; i++) {
            cache.put(new Object(), new byte[25_000]);
            sizes += cache.size();
        }
        System.out.println("kept " + cache.get(key).length + " " + sizes);
        cache.clear();

        var queue = new ReferenceQueue<Object>();
        var phantoms = new ArrayList<Reference<?>>();
        for (int i = 0; i < 8; i++) phantoms.add(new PhantomReference<>(new Object(), queue));
        Reference<?> loaded = loadAndDrop();
        Object value = new Object();
        var local = new WeakReference<>(value);
        var owner = new ThreadLocal<Object>();
        owner.set(value);
        owner.remove();
        value = null;
        System.gc();
        var order = new ArrayList<Integer>();
        while (order.size() < phantoms.size()) order.add(phantoms.indexOf(queue.remove()));
        System.out.println("order " + order);
        System.out.println("unloaded " + loaded.refersTo(null) + " " + local.refersTo(null));

        Cleaner cleaner = Cleaner.create();
        for (int i = 0; i < 2000; i++) cleaner.register(new byte[20_000], cleaned::incrementAndGet);
        System.out.println("cleaned " + cleaned);
        for (int i = 0; i < 4000; i++) sink = new Heavy();
        System.out.println("finalized " + finalized);
        for (int i = 0; i < 12; i++) sink = ByteBuffer.allocateDirect(1 << 20);
        System.out.println("done");
    }
}
