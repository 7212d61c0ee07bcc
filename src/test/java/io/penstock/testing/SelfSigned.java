package io.penstock.testing;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A key and its certificate, for a TLS server on loopback. */
public record SelfSigned(KeyStore keys) {
  static final String PASSWORD = "not-secret";

  public static SelfSigned create(Path folder, String commonName)
      throws IOException, GeneralSecurityException {
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    Programs.run(
        folder,
        List.of(
            keytool,
            "-genkeypair",
            "-alias",
            "key",
            "-keyalg",
            "RSA",
            "-dname",
            "CN=" + commonName,
            "-ext",
            "san=ip:127.0.0.1",
            "-keystore",
            "keys",
            "-storepass",
            PASSWORD));
    return new SelfSigned(
        KeyStore.getInstance(folder.resolve("keys").toFile(), PASSWORD.toCharArray()));
  }

  public byte[] certificate() throws GeneralSecurityException {
    return keys.getCertificate("key").getEncoded();
  }

  public byte[] privateKey() throws GeneralSecurityException {
    return keys.getKey("key", PASSWORD.toCharArray()).getEncoded();
  }

  /** Presents the certificate, and trusts it. */
  public SSLContext context() throws GeneralSecurityException {
    KeyManagerFactory own = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    own.init(keys, PASSWORD.toCharArray());
    TrustManagerFactory trusted =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trusted.init(keys);
    SSLContext tls = SSLContext.getInstance("TLSv1.3");
    tls.init(own.getKeyManagers(), trusted.getTrustManagers(), null);
    return tls;
  }
}
