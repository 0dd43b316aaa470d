import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.FileInputStream;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Asks its own server, and then the one whose URL it is given, which has TLS and HTTP/2. */
public class Exchanges {
  static void handle(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath(); // handling
    if (path.equals("/never")) return;
    byte[] body = exchange.getRequestBody().readAllBytes();
    if (path.equals("/moved")) {
      exchange.getResponseHeaders().set("Location", "/there");
      exchange.sendResponseHeaders(302, -1);
    } else {
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().write((path + " " + new String(body)).getBytes());
    }
    exchange.close();
  }

  static SSLContext trusting() throws Exception {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    CertificateFactory factory = CertificateFactory.getInstance("X.509");
    store.setCertificateEntry("test", factory.generateCertificate(new FileInputStream("cert")));
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }

  static HttpRequest.Builder to(String url) {
    return HttpRequest.newBuilder(URI.create(url));
  }

  static HttpURLConnection open(String url) throws IOException {
    return (HttpURLConnection) URI.create(url).toURL().openConnection();
  }

  public static void main(String[] args) throws Exception {
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext("/", Exchanges::handle);
    server.start();
    String base = "http://127.0.0.1:" + server.getAddress().getPort();

    HttpURLConnection old = open(base + "/old?a=1");
    old.setDoOutput(true);
    old.getOutputStream().write("pears".getBytes()); // old
    old.getInputStream().readAllBytes();
    open(base + "/again").getInputStream().readAllBytes(); // again

    SSLContext tls = trusting();
    HttpClient client =
        HttpClient.newBuilder().sslContext(tls).followRedirects(HttpClient.Redirect.ALWAYS).build();
    client.send(to(base + "/moved").build(), BodyHandlers.ofString()); // moved
    var put = to(args[0] + "/h2").PUT(HttpRequest.BodyPublishers.ofString("plums")).build();
    client.sendAsync(put, BodyHandlers.ofString()).join(); // h2
    HttpsURLConnection.setDefaultSSLSocketFactory(tls.getSocketFactory());
    open(args[0] + "/tls").getInputStream().readAllBytes(); // tls

    try {
      var impatient = to(base + "/never").timeout(Duration.ofMillis(500)).build();
      client.send(impatient, BodyHandlers.ofString()); // never
    } catch (IOException expected) {
      server.stop(0);
    }
    ServerSocket nobody = new ServerSocket(0, 1, server.getAddress().getAddress());
    nobody.close();
    try {
      open("http://127.0.0.1:" + nobody.getLocalPort() + "/refused").connect(); // refused
    } catch (IOException expected) {
      System.exit(0);
    }
  }
}
