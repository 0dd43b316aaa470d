import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdOutputStream;
import com.sun.jna.*;
import com.sun.jna.Native;
import io.netty.bootstrap.*;
import io.netty.buffer.*;
import io.netty.channel.*;
import io.netty.channel.epoll.*;
import java.awt.Font;
import java.awt.font.TextLayout;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.sql.*;
import java.util.Arrays;
import java.util.concurrent.*;
import net.jpountz.lz4.LZ4Factory;
import org.xerial.snappy.Snappy;

/** Uses the library that each argument names. */
public class Libraries {
    static void sqlite() throws Exception {
        try (Connection db = DriverManager.getConnection("jdbc:sqlite:shop.db?journal_mode=delete")) {
            Statement statement = db.createStatement();
            org.sqlite.Function.create(db, "twice", new org.sqlite.Function() {
                protected void xFunc() throws SQLException {
                    result(2 * value_int(0));
                }
            });
            statement.execute("pragma mmap_size = 1000000");
            statement.execute("create table items(cents, drawn)");
            for (int i = 1; i <= 20; i++) statement.execute("insert into items values(" + i + ", random())");
            ResultSet row = statement.executeQuery(
                    "select twice(sum(cents)), max(drawn), datetime('now', 'localtime') from items");
            System.out.println("sqlite " + row.getInt(1) + " " + row.getLong(2) + " " + row.getString(3));
        }
    }

    static void netty() throws Exception {
        EventLoopGroup loops = new MultiThreadIoEventLoopGroup(2, EpollIoHandler.newFactory());
        var heard = new CompletableFuture<String>();
        Channel server = new ServerBootstrap().group(loops).channel(EpollServerSocketChannel.class)
                .childHandler(new ChannelInboundHandlerAdapter() {
                    public void channelRead(ChannelHandlerContext context, Object bytes) {
                        context.writeAndFlush(bytes);
                    }
                }).bind("127.0.0.1", 0).sync().channel();
        new Bootstrap().group(loops).channel(EpollSocketChannel.class)
                .handler(new SimpleChannelInboundHandler<ByteBuf>() {
                    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
                        heard.complete(bytes.readLong() + " at " + bytes.memoryAddress());
                    }
                }).connect(server.localAddress()).sync().channel().writeAndFlush(Unpooled.copyLong(42));
        System.out.println("netty " + heard.get());
        loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
    }

    public interface Libc extends Library {
        interface Order extends Callback {
            int invoke(Pointer left, Pointer right);
        }

        void qsort(Pointer items, long count, long size, Order order);

        int gettimeofday(long[] now, Pointer zone);
    }

    static class Direct {
        static native int getpid();
    }

    static void jna() {
        Libc libc = Native.load("c", Libc.class);
        Memory items = new Memory(12);
        items.write(0, new int[] {3, 1, 2}, 0, 3);
        libc.qsort(items, 3, 4, (left, right) -> left.getInt(0) - right.getInt(0));
        long[] now = new long[2];
        libc.gettimeofday(now, null);
        Native.register(Direct.class, "c");
        System.out.println("jna " + Arrays.toString(items.getIntArray(0, 3)) + " " + items + " " + now[1] + " "
                + Direct.getpid());
    }

    static void compression() throws Exception {
        byte[] plain = new byte[4 << 20];
        for (int i = 0; i < plain.length; i += 97) plain[i] = (byte) (i / 5);
        var packed = new ByteArrayOutputStream();
        try (var out = new ZstdOutputStream(packed).setWorkers(2)) {
            out.write(plain);
        }
        var lz4 = LZ4Factory.nativeInstance();
        byte[][] copies = {
            Zstd.decompress(packed.toByteArray(), plain.length),
            lz4.fastDecompressor().decompress(lz4.fastCompressor().compress(plain), plain.length),
            Snappy.uncompress(Snappy.compress(plain)),
        };
        System.out.println("compression " + Arrays.stream(copies).allMatch(copy -> Arrays.equals(copy, plain)));
    }

    static void terminals() {
        System.out.println("terminals " + org.fusesource.jansi.internal.CLibrary.isatty(1) + " "
                + org.jline.nativ.CLibrary.isatty(1));
    }

    static void fonts() {
        BufferedImage image = new BufferedImage(99, 30, BufferedImage.TYPE_INT_RGB);
        var graphics = image.createGraphics();
        new TextLayout("fine é", new Font(Font.SERIF, Font.PLAIN, 20), graphics.getFontRenderContext())
                .draw(graphics, 0, 20);
        int[] pixels = image.getRGB(0, 0, 99, 30, null, 0, 99);
        System.out.println("fonts " + Arrays.stream(pixels).anyMatch(pixel -> pixel == -1) + " "
                + Arrays.hashCode(pixels));
    }

    public static void main(String[] names) throws Exception {
        for (String name : names) Libraries.class.getDeclaredMethod(name).invoke(null);
    }
}
