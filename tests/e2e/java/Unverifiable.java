// Loads damaged copies of a class that has a loop, and prints what the verifier says of each.
import java.nio.charset.StandardCharsets;
import java.util.function.UnaryOperator;

public class Unverifiable {
    public static class Animal {}
    public static class Cat extends Animal {}
    public static class Dog extends Animal {}

    public static class Subject {
        static Animal cat() { return new Cat(); }
        static Animal dog() { return new Dog(); }

        public static int sum(int limit) {
            int sum = 0x1234;
            try {
                for (int i = 0; i < limit; i++) sum += Math.abs(i);
            } catch (IllegalStateException never) {
                return -1;
            }
            return sum;
        }
    }

    public static class Plain {
        public static int sum(int limit) { return 0x1234; }
    }

    static String read(String name) throws Exception {
        try (var input = Unverifiable.class.getResourceAsStream(name + ".class")) {
            return new String(input.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
    }

    static void load(String name, char version, UnaryOperator<String> damage) throws Exception {
        var bytes = new StringBuilder(damage.apply(read("Unverifiable$" + name)));
        bytes.setCharAt(7, version);
        var loader = new ClassLoader(Unverifiable.class.getClassLoader()) {
            Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }

            @Override
            protected Class<?> loadClass(String name, boolean resolves) throws ClassNotFoundException {
                if (name.matches(".*(Cat|Dog)")) System.err.println(name);
                return super.loadClass(name, resolves);
            }
        };
        try {
            Class<?> subject = loader.define(bytes.toString().getBytes(StandardCharsets.ISO_8859_1));
            System.out.println(subject.getMethod("sum", int.class).invoke(null, 4));
        } catch (VerifyError error) {
            System.out.println(error.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        String start = "\u0011\u00124"; // sipush 0x1234
        for (char version : new char[] {49, 50, 55}) {
            load("Subject", version, bytes -> bytes);
            load("Subject", version, bytes -> bytes.replace(start, "\u0001\0\0")); // a null in place of the int
            load("Subject", version, bytes -> bytes.replaceAll("(?s)\0\2(.{6}" + start + ")", "\0\1$1")); // less stack
        }

        // A class without a loop may get the address of one that has been unloaded.
        for (int i = 0; i < 3; i++) {
            load("Subject", (char) 55, bytes -> bytes);
            System.gc();
            load("Plain", (char) 55, bytes -> bytes.replace(start, "\u0001\0\0"));
            System.gc();
        }
    }
}
