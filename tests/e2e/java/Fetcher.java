// Prints a setting from its own jar, and the gzipped answer of a server that it trusts blindly.
import java.net.URL;
import java.security.cert.X509Certificate;
import java.util.Properties;
import java.util.zip.GZIPInputStream;
import javax.net.ssl.*;

public class Fetcher implements X509TrustManager {
    public void checkClientTrusted(X509Certificate[] chain, String type) {}

    public void checkServerTrusted(X509Certificate[] chain, String type) {}

    public X509Certificate[] getAcceptedIssuers() {
        return new X509Certificate[0];
    }

    public static void main(String[] args) throws Exception {
        Properties settings = new Properties();
        settings.load(Fetcher.class.getResourceAsStream("/app.properties"));
        System.out.println(settings.getProperty("repository"));
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, new TrustManager[] {new Fetcher()}, null);
        var connection = (HttpsURLConnection) new URL(args[0]).openConnection();
        connection.setSSLSocketFactory(context.getSocketFactory());
        System.out.println(new String(new GZIPInputStream(connection.getInputStream()).readAllBytes()));
    }
}
