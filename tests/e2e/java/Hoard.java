// Puts more in a soft cache than the heap can hold, and prints how much is left.
import java.lang.ref.SoftReference;

public class Hoard {
    public static void main(String[] args) {
        var cache = new java.util.ArrayList<SoftReference<byte[]>>();
        for (int i = 0; i < 300; i++) cache.add(new SoftReference<>(new byte[1 << 20]));
        System.out.println(cache.stream().filter(each -> each.get() != null).count() + " left");
    }
}
