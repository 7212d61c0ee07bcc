package io.penstock.descriptor;

import static java.util.stream.Collectors.joining;

import java.io.Serializable;

/** A query as a user wrote it, with the line of its file on which it starts. */
public record Statement(String text, String file, int firstLine) implements Serializable {
  static Statement inline(Node node) {
    return new Statement(checked(node, node.text()), node.file(), node.firstLineOfText());
  }

  static Statement inFile(Node node) {
    String file = node.text();
    return new Statement(
        checked(node, node.contentOfFile().lines().collect(joining("\n"))), file, 1);
  }

  /** Some engines would end the query there, and say nothing. */
  private static String checked(Node node, String text) {
    if (text.contains("\0")) {
      throw node.error("the query holds a NUL character. Remove it, or save the file as UTF-8.");
    }
    return text;
  }
}
