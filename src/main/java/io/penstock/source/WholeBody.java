package io.penstock.source;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import org.apache.commons.io.input.ProxyInputStream;

/** An HTTP body that fails if it is cut short. The JDK takes a dropped connection for its end. */
public final class WholeBody extends ProxyInputStream {
  private final long length;
  private long received;

  /** The length is negative where the server gave none. */
  public WholeBody(InputStream body, long length) {
    super(body);
    this.length = length;
  }

  @Override
  protected void afterRead(int count) throws IOException {
    received += Math.max(count, 0);
    if (count < 0 && received < length) {
      throw new EOFException("the connection ended early");
    }
  }
}
