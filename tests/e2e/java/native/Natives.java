import java.awt.Color;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.imageio.ImageIO;

public class Natives {
    static long heard;

    static native String describe();

    static native double add(int a, double b, long c, int d, int e, int f, int g, String h, int i);

    static native void callFromThreads(int count);

    static native void print(String who);

    static native void fillSlowly(byte[] bytes);

    static native ByteBuffer allocate(int size);

    static native void crash();

    static synchronized void hear(int a, int b, int c, int d, int e, long drawn) {
        heard += a + b + c + d + e;
        System.out.println(Thread.currentThread().hashCode() + " drew " + drawn); // hear
    }

    static void beside(Runnable first, Runnable second) throws InterruptedException {
        Thread other = new Thread(second);
        other.start();
        first.run();
        other.join();
    }

    static void load() throws Exception {
        Path copy = Files.createTempFile(Path.of("lib").toAbsolutePath(), "thé copy", ".so");
        Files.write(copy, Files.readAllBytes(Path.of("lib/libnatives.so")));
        System.load(copy.toString());
        Files.delete(copy);
        try {
            System.load(Path.of("lib/libbroken.so").toAbsolutePath().toString());
        } catch (UnsatisfiedLinkError error) {
            System.out.println(error.getMessage().replaceAll(".*/", "refused "));
        }
    }

    static void useLibrary() throws Exception {
        System.out.println(describe());
        System.out.println("sum " + add(1, 0.5, 2, 3, 4, 5, 6, "seven", 8));
        callFromThreads(3);
        System.out.println("heard " + heard);
        beside(() -> print("one"), () -> print("two"));
        byte[] bytes = new byte[8];
        beside(() -> fillSlowly(bytes), () -> {
            for (int i = 0; i < 200; i++) heard += new byte[1 << 20].length;
        });
        System.out.println("filled " + bytes[7]);
    }

    static void showAddresses() throws Exception {
        for (int size : new int[] {1, 5000, 40 << 20})
            System.out.println("offsets " + ByteBuffer.allocateDirect(size).alignmentOffset(0, 1 << 30)
                    + " " + allocate(size).alignmentOffset(0, 1 << 30));
        Path file = Files.writeString(Path.of("mapped"), "before");
        try (FileChannel channel = FileChannel.open(file)) {
            MappedByteBuffer mapped = channel.map(FileChannel.MapMode.READ_ONLY, 0, 6);
            System.out.println("loaded " + mapped.load().isLoaded() + " " + mapped.alignmentOffset(0, 1 << 30));
            new ProcessBuilder("sh", "-c", "printf after 1<>mapped").start().waitFor();
            System.out.println("mapped " + (char) mapped.get(0));
        }
    }

    static void draw() throws Exception {
        BufferedImage image = new BufferedImage(16, 16, BufferedImage.TYPE_INT_RGB);
        var graphics = image.createGraphics();
        graphics.setColor(Color.WHITE);
        graphics.fillRect(0, 0, 16, 16);
        ByteArrayOutputStream jpeg = new ByteArrayOutputStream();
        ImageIO.write(image, "jpeg", jpeg);
        int pixel = ImageIO.read(new ByteArrayInputStream(jpeg.toByteArray())).getRGB(8, 8);
        System.out.println("pixel " + Integer.toHexString(pixel));
        System.out.println(ColorSpace.getInstance(ColorSpace.CS_sRGB).toCIEXYZ(new float[] {1, 0, 0})[0]);
    }

    public static void main(String[] arguments) throws Exception {
        load();
        if (arguments.length > 0) crash(); // crash
        useLibrary();
        showAddresses();
        draw();
    }
}
