package io.penstock.descriptor;

import java.io.Serializable;

/** A query as a user wrote it, with the line of its file on which it starts. */
public record Statement(String text, String file, int firstLine) implements Serializable {
  static Statement inline(Node node) {
    return new Statement(node.text(), node.file(), node.firstLineOfText());
  }

  static Statement inFile(Node node) {
    String file = node.text();
    return new Statement(node.contentOfFile(), file, 1);
  }
}
