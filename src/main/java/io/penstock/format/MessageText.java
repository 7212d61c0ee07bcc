package io.penstock.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;

/** The characters of one UTF-8 message after another, in one buffer. */
final class MessageText {
  private final CharsetDecoder decoder = UTF_8.newDecoder();
  private CharBuffer buffer = CharBuffer.allocate(1024);

  /** Valid until the next call. Its array starts with the text, which ends at its position. */
  CharBuffer of(byte[] message, int from) throws CharacterCodingException {
    if (message.length > Limits.RECORD_BYTES) {
      throw Limits.recordTooLarge();
    }
    if (message.length > buffer.capacity()) {
      buffer = CharBuffer.allocate(2 * message.length);
    }
    CoderResult result =
        decoder
            .reset()
            .decode(ByteBuffer.wrap(message, from, message.length - from), buffer.clear(), true);
    if (result.isError()) {
      result.throwException();
    }
    return buffer;
  }
}
