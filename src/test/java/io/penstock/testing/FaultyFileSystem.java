package io.penstock.testing;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.beam.sdk.io.FileSystem;
import org.apache.beam.sdk.io.FileSystemRegistrar;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.io.fs.CreateOptions;
import org.apache.beam.sdk.io.fs.EmptyMatchTreatment;
import org.apache.beam.sdk.io.fs.MatchResult;
import org.apache.beam.sdk.io.fs.MoveOptions;
import org.apache.beam.sdk.io.fs.ResolveOptions;
import org.apache.beam.sdk.io.fs.ResourceId;
import org.apache.beam.sdk.options.PipelineOptions;

/**
 * The local disk under the scheme {@code faulty}, with {@link Faults} at its writes and deletes.
 */
public final class FaultyFileSystem extends FileSystem<FaultyFileSystem.Id> {
  private static final String PREFIX = "faulty://";

  /** Tells Beam of the scheme. */
  public static final class Registrar implements FileSystemRegistrar {
    @Override
    public Iterable<FileSystem<?>> fromOptions(PipelineOptions options) {
      return List.of(new FaultyFileSystem());
    }
  }

  /** A local file under the scheme. */
  public record Id(ResourceId local) implements ResourceId {
    @Override
    public ResourceId resolve(String other, ResolveOptions options) {
      return new Id(local.resolve(other, options));
    }

    @Override
    public ResourceId getCurrentDirectory() {
      return new Id(local.getCurrentDirectory());
    }

    @Override
    public String getScheme() {
      return "faulty";
    }

    @Override
    public String getFilename() {
      return local.getFilename();
    }

    @Override
    public boolean isDirectory() {
      return local.isDirectory();
    }

    @Override
    public String toString() {
      return PREFIX + local;
    }
  }

  @Override
  protected List<MatchResult> match(List<String> patterns) throws IOException {
    List<MatchResult> results = new ArrayList<>();
    for (String pattern : patterns) {
      List<MatchResult.Metadata> files =
          FileSystems.match(pattern.substring(PREFIX.length()), EmptyMatchTreatment.ALLOW)
              .metadata()
              .stream()
              .map(
                  file ->
                      MatchResult.Metadata.builder()
                          .setResourceId(new Id(file.resourceId()))
                          .setSizeBytes(file.sizeBytes())
                          .setLastModifiedMillis(file.lastModifiedMillis())
                          .setIsReadSeekEfficient(true)
                          .build())
              .toList();
      results.add(MatchResult.create(MatchResult.Status.OK, files));
    }
    return results;
  }

  @Override
  protected WritableByteChannel create(Id file, CreateOptions options) throws IOException {
    String name = file.toString();
    Faults.Step step =
        name.matches(".*\\.(avro|parquet)")
            ? Faults.Step.MID_SHARD
            : name.endsWith(".receipt.json") ? Faults.Step.BEFORE_RECEIPT : Faults.Step.FREEZE_PLAN;
    WritableByteChannel out = FileSystems.create(file.local(), options);
    return new WritableByteChannel() {
      private boolean reached;

      /** The step comes with some of the file written, as a crash would leave it. */
      @Override
      public int write(ByteBuffer bytes) throws IOException {
        if (reached) {
          return out.write(bytes);
        }
        reached = true;
        int written = out.write(bytes.duplicate().limit(bytes.position() + bytes.remaining() / 2));
        bytes.position(bytes.position() + written);
        Faults.reach(step);
        return written + out.write(bytes);
      }

      @Override
      public boolean isOpen() {
        return out.isOpen();
      }

      @Override
      public void close() throws IOException {
        out.close();
      }
    };
  }

  @Override
  protected ReadableByteChannel open(Id file) throws IOException {
    return FileSystems.open(file.local());
  }

  @Override
  protected void copy(List<Id> from, List<Id> to) {
    throw new UnsupportedOperationException();
  }

  @Override
  protected void rename(List<Id> from, List<Id> to, MoveOptions... options) throws IOException {
    FileSystems.rename(Lists.transform(from, Id::local), Lists.transform(to, Id::local), options);
  }

  @Override
  protected void delete(Collection<Id> files) throws IOException {
    for (Id file : files) {
      Faults.reach(Faults.Step.CLEAN_UP);
      FileSystems.delete(
          List.of(file.local()), MoveOptions.StandardMoveOptions.IGNORE_MISSING_FILES);
    }
  }

  @Override
  protected Id matchNewResource(String name, boolean isDirectory) {
    return new Id(FileSystems.matchNewResource(name.substring(PREFIX.length()), isDirectory));
  }

  @Override
  protected String getScheme() {
    return "faulty";
  }
}
