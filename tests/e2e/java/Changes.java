// Changes values in many ways. A line that ends with a mark makes the last change of one of them.
import java.io.*;
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.*;

public class Changes implements Cloneable, Serializable {
  static long shared;
  int reflected, handled, invoked, unsafe, restored, untouched, hot;
  volatile int updated;
  String text;

  public static void main(String[] args) throws Throwable {
    Changes it = new Changes(), other = new Changes(); // made
    it.reflected = it.handled = it.invoked = it.unsafe = it.updated = it.restored = 1;
    Changes.class.getDeclaredField("reflected").setInt(it, 2); // reflected
    var lookup = MethodHandles.lookup();
    lookup.findVarHandle(Changes.class, "handled", int.class).setVolatile(it, 3); // handled
    lookup.findSetter(Changes.class, "invoked", int.class).invoke(it, 4); // invoked
    var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    var unsafe = (sun.misc.Unsafe) field.get(null);
    unsafe.putInt(it, unsafe.objectFieldOffset(Changes.class.getDeclaredField("unsafe")), 5); // unsafe
    AtomicIntegerFieldUpdater.newUpdater(Changes.class, "updated").addAndGet(it, 6); // updated
    Changes.class.getDeclaredField("shared").setLong(null, 7); // shared
    it.text = new String("moved by the collector"); // text
    it.restored = 2;
    it.restored = 1; // restored
    it.restored = 1;
    other.reflected = 9;

    int[] numbers = {5, 4, 3, 2, 1, 0};
    numbers[0] = 6; // stored
    Arrays.fill(numbers, 1, 2, 7); // filled
    System.arraycopy(new int[] {8, 9}, 0, numbers, 2, 2); // copied
    Arrays.sort(numbers, 4, 6); // sorted
    byte[] bytes = new byte[4];
    try (var in = new FileInputStream("target/test-classes/Changes.class")) {
      in.read(bytes); // read
    }
    Changes clone = (Changes) it.clone(); // cloned
    var stream = new ByteArrayOutputStream();
    new ObjectOutputStream(stream).writeObject(it);
    var input = new ObjectInputStream(new ByteArrayInputStream(stream.toByteArray()));
    Changes revived = (Changes) input.readObject(); // revived

    var counter = new AtomicLong();
    var flag = new AtomicBoolean();
    var names = new AtomicReferenceArray<String>(2);
    counter.set(1); // first
    Thread thread = new Thread(() -> {
      counter.incrementAndGet(); // counted
      counter.compareAndSet(1, 5);
    });
    thread.start();
    thread.join();
    flag.compareAndSet(false, true); // flagged
    names.set(1, "named"); // named

    List<String> list = new ArrayList<>();
    Map<String, Integer> map = new HashMap<>();
    Map<Integer, String> table = new ConcurrentHashMap<>();
    list.add("zero"); // added
    map.put("key", 1);
    map.merge("key", 1, Integer::sum); // merged
    table.put(16, "sixteen"); // put
    for (int i = 0; i < 16; i++) {
      list.add("more"); // grown
      map.put("other" + i, i);
      table.put(i, "");
    }
    System.gc();
    // A search that changed any identity hash would make this diverge.
    System.out.println(it.hashCode() + " " + numbers.hashCode() + " " + new Object().hashCode());

    Changes busy = new Changes();
    busy.untouched = 1; // quiet
    for (int i = 0; i < 50_000; i++) busy.hot += i; // hot
    throw new IllegalStateException();
  }
}
