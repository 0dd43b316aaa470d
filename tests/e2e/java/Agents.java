import com.sun.tools.attach.VirtualMachine;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.jar.JarFile;

// It is its own agent: once from the start, and once more when it has attached to itself.
public class Agents implements ClassFileTransformer {
    static Instrumentation jvm;
    static volatile boolean isOpen;

    public static void premain(String options, Instrumentation given) {
        System.out.println("premain " + options);
        given.addTransformer(new Agents(), true);
    }

    public static void agentmain(String options, Instrumentation given) {
        System.out.println("agentmain " + options + " on " + Thread.currentThread().getName());
        given.addTransformer(new Agents(), true);
        jvm = given;
    }

    static byte[] bytesOf(String name) throws Exception {
        try (InputStream file = Agents.class.getResourceAsStream(name + ".class")) {
            return file.readAllBytes();
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        try {
            if (name.equals("Gate"))
                System.out.println("Gate is as compiled: " + Arrays.equals(bytes, bytesOf(name)));
            if (name.equals("java/lang/Thread"))
                System.out.println("Thread " + Arrays.hashCode(bytes));
            if (name.equals("java/util/zip/Adler32")) {
                new Thread(() -> new java.util.zip.Adler32()).start(); // which waits for this thread
                Thread.sleep(20);
            }
            if (name.equals("java/sql/Time"))
                return bytes.clone();
            return name.equals("Gate") ? bytes.clone() : null;
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    static void wrapPrice() throws Exception {
        byte[] wrapped = Files.readAllBytes(Path.of("wrapped/Price.class"));
        jvm.redefineClasses(new ClassDefinition(Price.class, wrapped));
    }

    public static void main(String[] args) throws Exception {
        new Gate();
        new java.util.zip.Adler32();
        Module sql = Class.forName("java.sql.DriverManager").getModule(), own = Agents.class.getModule();
        boolean readsBefore = sql.canRead(own);
        Class.forName("java.sql.Time");
        System.out.println("reads " + readsBefore + " " + sql.canRead(own));
        VirtualMachine self = VirtualMachine.attach("" + ProcessHandle.current().pid());
        self.loadAgent("agent.jar", "late");
        self.detach();

        jvm.retransformClasses(Gate.class, Thread.class, Throwable.class, Object.class);
        new Thread(() -> isOpen = true).start();
        Gate.await();

        jvm.appendToBootstrapClassLoaderSearch(new JarFile("late.jar"));
        for (String name : new String[] {"InFolder", "InEarlyJar", "InLateJar"})
            System.out.println(name + " by " + Class.forName(name).getClassLoader());
        System.out.println(Arrays.toString(jvm.getAllLoadedClasses()).hashCode());
        System.out.println(Arrays.toString(jvm.getAllLoadedClasses()).contains("Reprise"));
        System.out.println(Arrays.toString(jvm.getInitiatedClasses(Gate.class.getClassLoader())).hashCode());
        System.out.println(jvm.getObjectSize(new int[100]));

        for (int count = 1; count <= 3; count++)
            System.out.println(Price.of(count));
        throw new IllegalStateException("sold out"); // throws
    }
}

class Gate {
    static void await() {
        while (!Agents.isOpen) {}
    }
}

// The test also compiles this class with each "wrapped" comment as code. That version has the same
// lines, at other bytecodes and with its variables in other slots, as if an agent had rewritten it.
class Price {
    static int of(int count) throws Exception {
        /* wrapped: long extra = 7; */ int cents = count * 1000;
        /* wrapped: cents += extra; */ if (count == 2) Agents.wrapPrice();
        return cents; // returns
    }
}

class InFolder {}

class InEarlyJar {}

class InLateJar {}
