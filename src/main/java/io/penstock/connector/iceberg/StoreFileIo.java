package io.penstock.connector.iceberg;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.io.CountingOutputStream;
import io.penstock.connector.lake.Lake;
import io.penstock.connector.lake.LakeStores;
import io.penstock.format.io.InputBytes;
import io.penstock.format.io.SeekableInputBytes;
import io.penstock.storage.StoreLogin;
import io.penstock.storage.StoredFile;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives Iceberg's library Penstock's file store. It deletes only files that have Penstock's prefix.
 */
public final class StoreFileIo implements FileIO {
  private static final long serialVersionUID = 1;

  private static final String ENDPOINT = "s3.endpoint";
  private static final String REGION = "client.region";
  private static final String ACCESS_KEY = "s3.access-key-id";
  private static final String SECRET_KEY = "s3.secret-access-key";
  private static final String SESSION_TOKEN = "s3.session-token";
  private static final String CONNECTION_STRING = "adls.connection-string.";

  private Map<String, String> properties = Map.of();
  private transient LakeStores stores = new LakeStores(StoreLogin.FROM_ENVIRONMENT);

  /** A login in the terms of Iceberg's own properties. */
  static Map<String, String> propertiesOf(StoreLogin login) {
    Map<String, String> properties = new HashMap<>();
    BiConsumer<String, @Nullable String> put =
        (key, value) -> Optional.ofNullable(value).ifPresent(found -> properties.put(key, found));
    put.accept(ENDPOINT, login.endpoint());
    put.accept(REGION, login.region());
    put.accept(ACCESS_KEY, login.accessKey());
    put.accept(SECRET_KEY, login.secretKey());
    put.accept(CONNECTION_STRING + "default", login.connectionString());
    return properties;
  }

  static StoreLogin loginOf(Map<String, String> properties) {
    return new StoreLogin(
        properties.get(ENDPOINT),
        properties.get(REGION),
        properties.get(ACCESS_KEY),
        properties.get(SECRET_KEY),
        properties.get(SESSION_TOKEN),
        Iterables.getFirst(
            Maps.filterKeys(properties, key -> key.startsWith(CONNECTION_STRING)).values(), null));
  }

  @Override
  public void initialize(Map<String, String> given) {
    properties = given;
    stores = new LakeStores(loginOf(given));
  }

  @Override
  public Map<String, String> properties() {
    return properties;
  }

  @Override
  public InputFile newInputFile(String location) {
    return new StoreFile(location, stores.at(location));
  }

  @Override
  public OutputFile newOutputFile(String location) {

    return new StoreFile(location, stores.at(location));
  }

  @Override
  public void deleteFile(String location) {
    if (Lake.isOwn(location)) {
      stores.at(location).delete();
    }
  }

  private record StoreFile(String location, LakeStores.Place place)
      implements InputFile, OutputFile {
    private StoredFile stored() {
      try {
        return place.storage().existing(place.name());
      } catch (FileNotFoundException e) {
        throw new NotFoundException(e, "%s is missing", location);
      } catch (IOException e) {
        throw place.storage().failure("read from", e);
      }
    }

    @Override
    public long getLength() {
      return stored().size();
    }

    @Override
    public boolean exists() {
      return place.exists();
    }

    @Override
    public SeekableInputStream newStream() {
      StoredFile file = stored();
      SeekableInputBytes in =
          new SeekableInputBytes(
              new InputBytes(location, file.size(), offset -> place.storage().open(file, offset)));
      return new SeekableInputStream() {
        @Override
        public long getPos() {
          return in.position();
        }

        @Override
        public void seek(long position) throws IOException {
          in.seek(position);
        }

        @Override
        public int read() throws IOException {
          return in.read();
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
          return in.read(buffer, offset, length);
        }

        @Override
        public void close() throws IOException {
          in.close();
        }
      };
    }

    /** Iceberg gives each new file a random name. */
    @Override
    public PositionOutputStream create() {
      return createOrOverwrite();
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
      try {
        return new Output(new CountingOutputStream(place.storage().create(place.name())), place);
      } catch (IOException e) {
        throw place.storage().failure("write to", e);
      }
    }

    @Override
    public InputFile toInputFile() {
      return this;
    }
  }

  private static final class Output extends PositionOutputStream {
    private final CountingOutputStream out;
    private final LakeStores.Place place;
    private boolean isClosed;

    Output(CountingOutputStream out, LakeStores.Place place) {
      this.out = out;
      this.place = place;
    }

    @Override
    public long getPos() {
      return out.getCount();
    }

    @Override
    public void write(int value) throws IOException {
      out.write(value);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      out.write(bytes, offset, length);
    }

    @Override
    public void close() throws IOException {
      if (!isClosed) {
        isClosed = true;
        out.close();
        place.storage().sync(place.name());
      }
    }
  }
}
