package io.penstock;

import org.jspecify.annotations.Nullable;

/** A failure that may pass by itself, such as a dropped connection. */
public sealed class TransientException extends PenstockException {
  private static final long serialVersionUID = 1;

  public TransientException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /** The source as a whole does not answer, whatever is asked of it. */
  public static final class Unreachable extends TransientException {
    private static final long serialVersionUID = 1;

    public Unreachable(String message, Throwable cause) {
      super(message, cause);
    }
  }
}
