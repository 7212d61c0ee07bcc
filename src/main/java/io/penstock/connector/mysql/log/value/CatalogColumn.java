package io.penstock.connector.mysql.log.value;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.penstock.connector.mysql.log.statement.SqlToken;
import io.penstock.connector.mysql.read.MySqlTypes;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/**
 * What the catalog knows about a column, and row events leave out.
 *
 * @param type such as {@code int unsigned} or {@code enum('a','b')}
 * @param charset empty unless it holds text
 */
public record CatalogColumn(String name, String type, String charset, boolean nullable) {
  /** A column that came and went between two runs. Its values are never read. */
  public static CatalogColumn unknown(String name) {
    return new CatalogColumn(name, "", "", true);
  }

  /** The server ignores the case of column names. */
  public boolean isNamed(String other) {
    return name.equalsIgnoreCase(other);
  }

  /** Whether changing the earlier column into this one leaves every value as it is. */
  public boolean keepsValuesOf(CatalogColumn earlier) {
    return charset.equals(earlier.charset)
        && (nullable || !earlier.nullable)
        && (type.equals(earlier.type) || MySqlTypes.isWidened(earlier.type, type));
  }

  String typeName() {
    int end = CharMatcher.anyOf("( ").indexIn(type);
    return end < 0 ? type : type.substring(0, end);
  }

  /** The numbers in the type's parentheses. */
  List<Integer> sizes() {
    String sizes = StringUtils.substringBetween(type, "(", ")");
    return sizes == null
        ? List.of()
        : Splitter.on(',').splitToStream(sizes).map(Integer::valueOf).toList();
  }

  /** The labels of an enum or a set. */
  List<String> labels() {
    return SqlToken.split(type, 0).stream()
        .filter(token -> token.kind() == SqlToken.Kind.STRING)
        .map(SqlToken::text)
        .toList();
  }
}
