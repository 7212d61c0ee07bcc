package io.penstock.source;

import java.io.Serializable;
import java.util.Map;

/**
 * The stream whose rows another one, its child, is read for.
 *
 * @param entry the parent's place among its source's streams
 * @param columns for each column that the child gains, the parent's column that fills it
 */
public record Parent(int entry, Map<String, String> columns) implements Serializable {}
