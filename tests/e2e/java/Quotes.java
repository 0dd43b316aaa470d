import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

public class Quotes {
    static void serve(ServerSocket server, int grams) {
        try (Socket client = server.accept()) {
            PrintWriter out = new PrintWriter(client.getOutputStream());
            int cents = grams * 4 / 1000; // price
            out.println(cents);
            out.flush();
            client.getInputStream().read();
            float rate = grams / 20000f; // rate
            client.getOutputStream().write(("a rate of " + rate).getBytes());
        } catch (IOException error) {
            throw new IllegalStateException(error);
        }
    }

    public static void main(String[] args) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        ServerSocket server = new ServerSocket(0, 1, loopback);
        new Thread(() -> serve(server, 2000)).start();
        Socket socket = new Socket(loopback, server.getLocalPort());
        String line = new BufferedReader(new InputStreamReader(socket.getInputStream())).readLine();
        int cents = Integer.parseInt(line);
        socket.getOutputStream().write(0);
        byte[] offer = socket.getInputStream().readAllBytes();
        if (cents != 800) throw new AssertionError("the price is " + cents);
    }
}
