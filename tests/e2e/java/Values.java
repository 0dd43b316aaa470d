import java.math.*;
import java.nio.file.Path;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.stream.*;

/** Passes values to show(), and prints how Java itself spells each. */
public class Values {
    enum Size { SMALL, LARGE { } }

    record Line(String sku, int count) {}

    static class Link {
        Link next = this;
        char mark = 'é';
    }

    static class Basket extends ArrayList<String> {
        int size = 99;
    }

    static Object show(Object value) {
        return value; // show
    }

    static void check(Object value, String preview) {
        show(value);
        System.out.println(preview);
    }

    static void spelled(Object... values) {
        for (Object value : values) check(value, value.toString());
    }

    /** The test puts any title in place of the star. */
    static void listed(Object... values) {
        for (Object value : values) {
            List<String> texts = new ArrayList<>();
            if (value instanceof Map<?, ?> map)
                for (var entry : map.entrySet()) texts.add(entry.getKey() + " => " + entry.getValue());
            else for (Object element : (Collection<?>) value) texts.add(String.valueOf(element));
            String brackets = value instanceof Map || value instanceof Set ? "{}" : "[]";
            check(value, "*(" + texts.size() + ") " + brackets.charAt(0) + String.join(", ", texts)
                + brackets.charAt(1));
        }
    }

    static <T extends Collection<Integer>> T filled(T collection) {
        for (int i = 0; i < 20; i++) collection.add(i * 37 % 64 * 16);
        if (collection instanceof Queue<?> queue) for (int i = 0; i < 5; i++) queue.poll();
        for (int i = 1; i < 4; i++) collection.add(-i);
        collection.remove(-2);
        return collection;
    }

    static <T extends Map<? super Integer, Object>> T mapped(T map) {
        for (int key : filled(new ArrayList<>())) map.put(key * 64, key + 1);
        return map;
    }

    static void collections() throws Exception {
        List<Integer> list = filled(new ArrayList<>());
        Map<Integer, Object> map = mapped(new HashMap<>());
        map.put(null, null);
        listed(list, list.subList(2, 9).subList(1, 4), filled(new LinkedList<>()).subList(3, 5),
            filled(new Vector<>()), filled(new ArrayDeque<>(20)), filled(new PriorityQueue<>()),
            filled(new HashSet<>()), filled(new LinkedHashSet<>()), filled(new TreeSet<>()),
            filled(new CopyOnWriteArrayList<>()), filled(new CopyOnWriteArraySet<>()),
            filled(new ArrayBlockingQueue<>(20)), filled(new LinkedBlockingQueue<>()),
            filled(new LinkedBlockingDeque<>()), filled(new ConcurrentLinkedQueue<>()),
            filled(new ConcurrentLinkedDeque<>()), filled(new ConcurrentSkipListSet<>()),
            filled(ConcurrentHashMap.newKeySet()), Arrays.asList(1, null), List.of(), List.of(1),
            List.of(1, 2), List.copyOf(list).subList(1, 3), Set.of(1), Set.of(1, 2), Set.copyOf(list),
            Collections.unmodifiableList(Collections.synchronizedList(list)),
            Collections.unmodifiableSet(map.keySet()), Collections.emptyList(),
            Collections.singleton(1), Collections.nCopies(3, 7), map.values());
        listed(map, mapped(new LinkedHashMap<>()), mapped(new TreeMap<>()), mapped(new Hashtable<>()),
            mapped(new ConcurrentHashMap<>(64)), mapped(new ConcurrentSkipListMap<>()),
            mapped(new IdentityHashMap<>()), mapped(new Properties()), new WeakHashMap<>(map),
            Map.of(), Map.of(1, 2), Map.of(1, 2, 3, 4, 5, 6), Collections.singletonMap(1, 2),
            Collections.unmodifiableMap(Collections.synchronizedMap(map)));
        if (Runtime.version().feature() < 21) return;
        for (Object each : List.of(list, filled(new LinkedList<>()), mapped(new LinkedHashMap<>()))) {
            Class<?> type = each instanceof Map ? LinkedHashMap.class : List.class;
            listed(type.getMethod("reversed").invoke(each));
        }
    }

    static void numbersAndTimes() {
        Random random = new Random(1);
        for (int i = 0; i < 12; i++) {
            BigInteger digits = new BigInteger(i * i, random).subtract(BigInteger.valueOf(9));
            Instant instant = Instant.ofEpochSecond(random.nextLong() >> 20 + i, i % 4 * 5000L * i);
            spelled(digits, new BigDecimal(digits, random.nextInt(24) - 4), instant,
                instant.atZone(ZoneOffset.ofHours(i - 3)),
                Duration.ofSeconds(random.nextInt() >> 3 * i, i % 3 * 250_000_000));
        }
        spelled(new BigDecimal("12.50"), new BigDecimal("0.00"), BigInteger.ZERO, 1e10, 2.5f, -7L, true,
            LocalDate.of(2024, 2, 29), LocalTime.NOON, Period.of(1, 0, -3), Period.ZERO, Duration.ZERO,
            Duration.ofMinutes(-90), YearMonth.of(24, 3), new UUID(-2, 3),
            ZonedDateTime.of(2024, 3, 31, 3, 0, 0, 0, ZoneId.of("Europe/Paris")));
        check(new Date(-1), "Date 1969-12-31T23:59:59.999Z");
    }

    static void others() {
        check(new char[1], "char[1] ['\\u0000']");
        check("a\"\\\n😀\ud83d", "\"a\\\"\\\\\\n😀\\ud83d\"");
        check(List.of("😀".repeat(201)), "List(1) [\"" + "😀".repeat(200) + "…\"]");
        check(new StringBuilder("é").append(1), "StringBuilder \"é1\"");
        check(new StringBuffer("😀"), "StringBuffer \"😀\"");
        check(Path.of("a/b c"), "Path \"a/b c\"");
        check(EnumSet.allOf(Size.class), "EnumSet(2) {Size.SMALL, Size.LARGE}");
        check(new EnumMap<>(Map.of(Size.LARGE, 'x')), "EnumMap(1) {Size.LARGE => 'x'}");
        check(new long[][] {{1, 2}, null}, "long[2][] [long[2] [1, 2], null]");
        check(Optional.of(new AtomicInteger(3)), "Optional {AtomicInteger {3}}");
        check(List.of(Optional.empty(), OptionalInt.empty(), new AtomicBoolean(true), new Object()),
            "List(4) [Optional.empty, OptionalInt.empty, AtomicBoolean {true}, Object {}]");
        check(new CompletableFuture<>(), "CompletableFuture {<pending>}");
        check(new Link(), "Link {next: [Circular], mark: 'é'}");
        check(List.of(List.of(List.of(List.of(1), new Link()))),
            "List(1) [List(1) [List(2) [[List(1)], [Link]]]]");
        check(new IllegalStateException("outer", new Error()),
            "java.lang.IllegalStateException: outer {cause: java.lang.Error}");
        check(new byte[5_000_000], "byte[5000000] [" + "0, ".repeat(100) + "… 4999900 more]");
        check(Map.of("order", new Line("spoon", 3)), "Map(1) {\"order\" => Line {sku: \"spoon\", count: 3}}");
    }

    public static void main(String[] args) throws Exception {
        System.setOut(new java.io.PrintStream(System.out, true, "UTF-8"));
        collections();
        numbersAndTimes();
        others();
        Basket basket = new Basket();
        basket.add("mug");
        Map<Object, Object> prices = new LinkedHashMap<>();
        prices.put("mug", new BigDecimal("12.50"));
        prices.put(new Line("spoon", 3), 1);
        Set<Integer> many = IntStream.range(0, 20_000).boxed().collect(Collectors.toCollection(TreeSet::new));
        Thread waiter = new Thread(() -> new Semaphore(0).acquireUninterruptibly(), "waiter");
        waiter.setDaemon(true);
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) Thread.sleep(1);

        // A preview that asked for an identity hash would change this one.
        System.err.println(new Object().hashCode());
        Objects.requireNonNull(null, "the end"); // fail
    }
}
