package io.penstock.source;

/** What a source's catalog says of a column, beyond its type. */
public record ColumnFacts(boolean mayBeNull, boolean leadsAnIndex) {}
