package io.penstock.source;

import com.google.common.base.Throwables;
import io.penstock.PenstockException;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.security.cert.CertificateException;
import javax.net.ssl.SSLHandshakeException;

/** Tells a server that Java does not trust, which no second try mends, from one that is down. */
public final class Certificates {
  private Certificates() {}

  /** Connects, and names the server by {@code url} if its certificate is refused. */
  public static void connect(HttpURLConnection request, String url) throws IOException {
    try {
      request.connect();
    } catch (SSLHandshakeException e) {
      if (e.getCause() instanceof CertificateException refused) {
        throw new PenstockException(
            "the certificate of "
                + url
                + " is not trusted ("
                + Throwables.getRootCause(refused).getMessage()
                + "). Check `url`, or name a store that holds its issuer with -Djavax.net.ssl.trustStore in PENSTOCK_JAVA_OPTS.",
            e);
      }
      throw e;
    }
  }
}
