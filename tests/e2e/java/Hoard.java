// Puts more in a weak cache than the heap can hold.
public class Hoard {
    public static void main(String[] args) {
        var cache = new java.util.WeakHashMap<Object, Object>();
        for (int i = 0; i < 300; i++) cache.put(new Object(), new java.lang.ref.SoftReference<>(new byte[1 << 20]));
        System.out.println("done");
    }
}
