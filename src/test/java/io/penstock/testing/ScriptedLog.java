package io.penstock.testing;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import io.penstock.descriptor.Changes;
import io.penstock.descriptor.Node;
import io.penstock.descriptor.Option;
import io.penstock.descriptor.Settings;
import io.penstock.descriptor.SourceSpec;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.ChangeColumn;
import io.penstock.model.Chunk;
import io.penstock.model.Extraction;
import io.penstock.model.Position;
import io.penstock.model.Reading;
import io.penstock.model.Shape;
import io.penstock.model.SourceColumn;
import io.penstock.model.SourceObject;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.Numbers;
import io.penstock.schema.RowWriter;
import io.penstock.schema.Temporals;
import io.penstock.schema.Type;
import io.penstock.source.ReadRequest;
import io.penstock.source.SharedResources;
import io.penstock.source.Source;
import io.penstock.source.SourceType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A change log in a text file, for the tests of targets. Each line is {@code SEQUENCE OP ID V BIG
 * DOC MOVE}, and may end early. A dash is NULL and a tilde an unchanged value. An event's time is
 * as many days after 1970 as its sequence says.
 */
public final class ScriptedLog implements SourceType {
  private static final Option<String> PATH =
      Option.of("path", Node::location, "The file.").required();
  private static final List<SourceColumn> OWN =
      List.of(
          new SourceColumn("id", Type.INT, "int", false),
          new SourceColumn("v", Type.TEXT, "text", false),
          new SourceColumn("big", Type.TEXT, "text", true),
          new SourceColumn("doc", Type.JSON, "json", true));

  @Override
  public String type() {
    return "scripted";
  }

  @Override
  public List<Option<?>> options() {
    return List.of(PATH);
  }

  @Override
  public Source open(SourceSpec spec, SharedResources shared) {
    return new Lines(Path.of(spec.settings().get(PATH)));
  }

  private record Lines(Path file) implements Source {
    private List<String> lines() {
      try {
        return Files.readAllLines(file);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public String identity() {
      return file.toString();
    }

    @Override
    public Settings settle(Settings stream) {
      return stream.with(StreamOptions.CHANGES, Changes.ofLog("scripted"));
    }

    @Override
    public boolean tracksPosition() {
      return true;
    }

    @Override
    public List<SourceObject> match(String pattern) {
      return List.of();
    }

    @Override
    public SourceObject find(String name) {
      return new SourceObject(null, name, name);
    }

    @Override
    public Shape describe(SourceObject object, Settings stream, Position position) {
      return new Shape(
          Stream.concat(OWN.stream(), Stream.of(ChangeColumn.values()).map(ChangeColumn::column))
              .toList(),
          List.of(OWN.get(0), ChangeColumn.SEQUENCE.column()));
    }

    @Override
    public Extraction plan(ReadRequest request) {
      String from = request.position() == null ? "0" : request.position().state();
      String to = Integer.toString(lines().size());
      return new Extraction(
          List.of(new Chunk(0, from, 0, Chunk.Cut.KEY, Chunk.Role.ROWS)), new Position(to, to));
    }

    @Override
    public Reading read(StreamDefinition stream, Chunk chunk, Long limit, RowWriter out) {
      List<String> lines = lines().stream().skip(Long.parseLong(chunk.range())).toList();
      for (String line : lines) {
        List<String> words = Splitter.on(' ').splitToList(line + " - - - - -");
        int sequence = Integer.parseInt(words.get(0));
        String unchanged =
            IntStream.range(0, OWN.size())
                .filter(i -> words.get(2 + i).equals("~"))
                .mapToObj(i -> ChangeColumn.mark(OWN.get(i).name()))
                .collect(joining());
        List<String> values = new ArrayList<>(words.subList(2, 6));
        values.addAll(
            List.of(
                words.get(1),
                Numbers.sortable(sequence),
                Temporals.dateText(sequence),
                unchanged,
                words.get(6)));
        for (int i = 0; i < values.size(); i++) {
          if (Set.of("-", "~", "").contains(values.get(i))) {
            out.column(i).writeNull();
          } else {
            out.column(i).writeText(values.get(i));
          }
        }
        out.endRow();
      }
      return Reading.of(lines.size());
    }

    @Override
    public void close() {}
  }
}
