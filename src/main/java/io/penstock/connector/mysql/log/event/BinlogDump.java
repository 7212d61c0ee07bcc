package io.penstock.connector.mysql.log.event;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.penstock.connector.jdbc.log.UnusableLogException;
import io.penstock.sql.Queries;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Statement;
import org.mariadb.jdbc.client.Completion;
import org.mariadb.jdbc.client.Context;
import org.mariadb.jdbc.client.socket.Reader;
import org.mariadb.jdbc.client.socket.Writer;
import org.mariadb.jdbc.client.util.ClosableLock;
import org.mariadb.jdbc.export.ExceptionFactory;
import org.mariadb.jdbc.export.MaxAllowedPacketException;
import org.mariadb.jdbc.message.ClientMessage;

/**
 * The command that makes a server send its binary log. It runs on an ordinary connection of the
 * driver, so the login, TLS and timeouts are those of the source.
 */
final class BinlogDump implements ClientMessage {
  private static final int COM_BINLOG_DUMP = 0x12;
  private static final short STOP_AT_END = 1;

  /** With this id, the server does not take us for a replica, and disconnects no other reader. */
  private static final int NO_SERVER_ID = 0;

  private static final int CANNOT_READ_LOG = 1236;

  /** Tells the server that we understand checksums and MariaDB's GTIDs. */
  private static final String CAPABILITIES =
      "SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', @mariadb_slave_capability = 4";

  private final String file;
  private final long offset;
  private @Nullable Reader packets;

  /** An empty name stands for the oldest file. The connection is of no other use afterwards. */
  static BinlogDump start(Connection connection, String file, long offset) throws SQLException {
    if (offset >>> Integer.SIZE != 0) {
      throw new UnusableLogException("its position is more than 4 GB into a file of the log", null);
    }
    Queries.execute(connection, CAPABILITIES);
    BinlogDump dump = new BinlogDump(file, offset);
    connection.unwrap(org.mariadb.jdbc.Connection.class).getClient().execute(dump, false);
    return dump;
  }

  private BinlogDump(String file, long offset) {
    this.file = file;
    this.offset = offset;
  }

  @Override
  public int encode(Writer writer, Context context) throws IOException {
    writer.initPacket();
    writer.writeByte(COM_BINLOG_DUMP);
    writer.writeInt((int) offset);
    writer.writeShort(STOP_AT_END);
    writer.writeInt(NO_SERVER_ID);
    writer.writeBytes(file.getBytes(UTF_8));
    writer.flush();
    return 1;
  }

  /** Leaves the response to {@link #next}. */
  @Override
  public Completion readPacket(
      Statement statement,
      int fetchSize,
      long maxRows,
      int concurrency,
      int resultSetType,
      boolean closeOnCompletion,
      Reader reader,
      Writer writer,
      Context context,
      ExceptionFactory exceptions,
      ClosableLock lock,
      boolean traces,
      ClientMessage message,
      Consumer<String> redirect) {
    packets = reader;
    return new Completion() {};
  }

  /** Returns a zero byte followed by the next event, or null at the end of the log. */
  byte @Nullable [] next() throws SQLException {
    byte[] packet;
    try {
      packet = requireNonNull(packets).readPacket(false);
    } catch (MaxAllowedPacketException e) {
      throw new UnusableLogException("its log has an event that is too large for the heap", e);
    } catch (IOException e) {
      throw new SQLException(e.getMessage(), "08000", e);
    }
    if (packet[0] != (byte) 0xFF) {
      return packet[0] == 0 ? packet : null;
    }
    EventBytes error = new EventBytes(packet, 1, packet.length);
    int code = (int) error.next(2);
    String state = error.nextText("#HY000".length()).substring(1);
    String message = error.nextText(error.remaining());
    if (code == CANNOT_READ_LOG) {
      throw new UnusableLogException("the server cannot read its log (" + message + ")", null);
    }
    throw new SQLException(message, state, code);
  }
}
