package io.penstock.connector.mysql.log.event;

import static java.util.Objects.requireNonNull;

import io.penstock.model.ChangeColumn;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Some rows that one statement inserted, updated or deleted in one table. */
public final class RowsEvent {
  /** Takes one row. An insert has no old row, and a delete no new one. */
  public interface RowHandler {
    void accept(@Nullable RowImage old, @Nullable RowImage row);
  }

  private static final int PARTIAL_UPDATE = 39;
  private static final int FIRST_COMPRESSED = 166;
  private static final int NO_FOREIGN_KEY_CHECKS = 1 << 1;

  /**
   * From MySQL 9.6 on, the server follows foreign keys itself and logs the rows that it changes.
   */
  private static final int LOGS_CASCADES = 1 << 4;

  private final BinlogEvent event;
  private final TableMap table;

  RowsEvent(BinlogEvent event, TableMap table) {
    this.event = event;
    this.table = table;
  }

  /** Null for an event that has no rows. */
  static ChangeColumn.@Nullable Op opOf(int type) {
    return switch (type) {
      case 23, 30, 166, 169 -> ChangeColumn.Op.INSERT;
      case 24, 31, 167, 170, PARTIAL_UPDATE -> ChangeColumn.Op.UPDATE;
      case 25, 32, 168, 171 -> ChangeColumn.Op.DELETE;
      default -> null;
    };
  }

  public ChangeColumn.Op op() {
    return requireNonNull(opOf(event.type));
  }

  public TableMap table() {
    return table;
  }

  public long size() {
    return event.length;
  }

  /** Whether foreign keys may have changed other rows with no events. */
  public boolean mayCascade() {
    long flags = event.body().next(8) >>> 48;
    return (flags & (NO_FOREIGN_KEY_CHECKS | (isVersion2() ? LOGS_CASCADES : 0))) == 0;
  }

  private boolean isVersion2() {
    return (event.type >= 30 && event.type < FIRST_COMPRESSED) || event.type >= 169;
  }

  public void forEachRow(RowHandler handler) {
    EventBytes body = event.body();
    body.skip(6 + 2);
    body.skip(isVersion2() ? (int) body.next(2) - 2 : 0);
    int width = body.nextPacked();
    ChangeColumn.Op op = op();
    BitSet oldColumns = op == ChangeColumn.Op.INSERT ? null : body.nextBits(width);
    BitSet newColumns = op == ChangeColumn.Op.DELETE ? null : body.nextBits(width);
    EventBytes rows = event.type >= FIRST_COMPRESSED ? body.inflateRest() : body;
    RowImage old =
        oldColumns == null ? null : new RowImage(rows.array(), table.types(), oldColumns);
    RowImage row =
        newColumns == null ? null : new RowImage(rows.array(), table.types(), newColumns);
    int left;
    do {
      left = rows.remaining();
      if (old != null) {
        old.read(rows);
      }
      if (row != null) {
        if (event.type == PARTIAL_UPDATE) {
          row.readEditMarks(rows);
        }
        row.read(rows);
      }
      handler.accept(old, row);
      // A row with no logged columns takes no bytes.
    } while (rows.remaining() > 0 && rows.remaining() < left);
  }
}
