// The frame in which random expressions are evaluated. With an argument it prints Java's own values
// for them, and without one it fails there.
import static java.lang.Math.floorMod;

import java.math.BigDecimal;
import java.util.*;

public class Expressions {
  static final int SMALL = 66;
  static final int COMPUTED = Integer.parseInt("66");
  static final String GREETING = "hi";
  int level = 1;
  private long secret = 1L << 40;

  enum Size { S, M, L }

  record Pair<A, B>(A first, B second) {}

  interface Named {
    char MARK = '#';

    default String label() { return "named"; }
  }

  static class Base implements Named {
    static String origin = "base";
    int hidden = 1;
    private int secret = -1;

    static String kind() { return "Base"; }
    String who() { return "base"; }
    Object self() { return this; }
    public String toString() { return who() + "!"; }
  }

  static class Derived extends Base {
    static String origin = "derived";
    double hidden = 2.5;

    static String kind() { return "Derived"; }
    String who() { return "derived"; }
    Derived self() { return this; }
  }

  static class Box<T extends Number> {
    T item;
    List<T> all = new ArrayList<>();

    Box(T item) { all.add(this.item = item); }
  }

  static class Late {
    static final int CONSTANT = 4;
    static int value = Integer.parseInt("9");
  }

  class Inner {
    final long sum;

    Inner(long more) { sum = level + more; }
  }

  static String show(boolean v) { return "boolean " + v; }
  static String show(byte v) { return "byte " + v; }
  static String show(short v) { return "short " + v; }
  static String show(char v) { return "char " + (int) v; }
  static String show(int v) { return "int " + v; }
  static String show(long v) { return "long " + v; }
  static String show(float v) { return "float " + v; }
  static String show(double v) { return "double " + v; }
  static String show(Integer v) { return "Integer " + v; }
  static String show(Number v) { return "Number " + describe(v); }
  static String show(String v) { return "String " + describe(v); }
  static String show(CharSequence v) { return "CharSequence " + describe(v); }
  static String show(Base v) { return "Base " + v; }
  static String show(Derived v) { return "Derived " + v; }
  static String show(Object[] v) { return "Object[] " + describe(v); }
  static String show(Object v) { return "Object " + describe(v); }

  static String describe(Object v) {
    StringBuilder text = new StringBuilder(v == null ? "" : v.getClass().getName());
    for (char c : Arrays.deepToString(new Object[] {v}).toCharArray())
      text.append(c >= ' ' && c <= '~' ? "" + c : "<" + (int) c + ">");
    return text.toString();
  }

  static String pick(long v) { return "long"; }
  static String pick(Integer v) { return "Integer"; }
  static String pick(Object v) { return "Object"; }
  static String pick(int a, double b) { return "int, double"; }
  static String pick(Object a, Object... rest) { return "Object, " + rest.length; }
  static String total(int... all) { return "ints " + Arrays.toString(all); }
  static String total(double... all) { return "doubles " + Arrays.toString(all); }
  static String sort(List<String> all) { return "strings"; }
  static String sort(Collection<? extends Number> all) { return "numbers"; }
  static <T> T same(T v) { return v; }

  Runnable task(boolean prints, int captured) {
    return new Task() {
      int level = 2;

      String who() { return "task"; }

      public void run() {
        byte b = -7;
        short s = 300;
        char c = 'a';
        int i = 5, zero = 0;
        long l = 1L << 33;
        float f = 0.1f;
        double d = -2.5, nan = 0.0 / zero;
        boolean yes = true, no = false;
        Byte boxedByte = 3;
        Character boxedChar = 'é';
        Integer boxed = 1000, twin = 1000, none = null;
        Long boxedLong = 5L;
        Double boxedDouble = 1e21;
        Boolean boxedYes = true;
        String text = "hi", copy = new String("hi"), nothing = null;
        Object object = 5, word = "word";
        CharSequence builder = new StringBuilder("built");
        Derived derived = new Derived();
        Base base = derived, absent = null;
        int[] ints = {1, 2, 3};
        char[] chars = {'o', 'k'};
        long[][] grid = {{1}, {2, 3}};
        String[] words = {"x", null};
        List<Integer> numbers = new ArrayList<>(List.of(4, 5, 6));
        List<Object> things = List.of(1, "two");
        List<? extends Base> bases = List.of(derived);
        Map<String, List<Short>> table = Map.of("k", List.of(s));
        Box<Float> box = new Box<>(1.5f);
        Pair<String, Character> pair = new Pair<>("p", 'q');
        Object[] loaded = {Size.S, new Inner(captured), Late.class, floorMod(i, 2), BigDecimal.ONE};
        if (!prints) throw new IllegalStateException();
        // EXPRESSIONS
      }
    };
  }

  abstract static class Task extends Base implements Runnable {}

  public static void main(String[] args) {
    new Expressions().task(args.length > 0, 77).run();
  }
}
