package io.penstock.storage;

import static java.util.Objects.requireNonNull;

import com.google.common.io.MoreFiles;
import io.penstock.Digests;
import io.penstock.PenstockException;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A folder on this machine. */
final class LocalStore extends FolderTreeStore implements FileStore.Streaming {
  private final Path root;
  private final String attributes;

  static LocalStore ofExistingFolder(Path root) {
    if (!Files.isDirectory(root)) {
      throw new PenstockException(
          root + " is not a folder. Set `url` to the folder, and name its files in `from`.");
    }
    return new LocalStore(root);
  }

  LocalStore(Path root) {
    this.root = root;
    // The ctime reveals a rewrite that kept both the size and the modification time.
    boolean isUnix = root.getFileSystem().supportedFileAttributeViews().contains("unix");
    attributes = (isUnix ? "unix:ctime," : "") + "size,lastModifiedTime,isRegularFile";
  }

  @Override
  List<StoredFile> listFolder(String folder, NameFilter filter, List<String> subfolders)
      throws IOException {
    List<StoredFile> files = new ArrayList<>();
    try (DirectoryStream<Path> paths = Files.newDirectoryStream(root.resolve(folder))) {
      for (Path path : paths) {
        String name = folder + path.getFileName();
        if (Files.isDirectory(path)) {
          subfolders.add(name);
        } else if (filter.matches(name)) {
          if (!root.resolve(name).equals(root.resolve(folder).resolve(path.getFileName()))) {
            throw new PenstockException(
                "the name of " + name + " is not in this system's encoding. Rename the file.");
          }
          stat(name).ifPresent(files::add);
        }
      }
    } catch (NoSuchFileException | NotDirectoryException e) {
      return files;
    } catch (InvalidPathException e) {
      throw new PenstockException(
          "a name in " + root + " is not in this system's encoding. Run with LC_ALL=C.UTF-8.", e);
    }
    return files;
  }

  @Override
  public Optional<StoredFile> stat(String name) throws IOException {
    Map<String, Object> found;
    try {
      found = Files.readAttributes(root.resolve(name), attributes);
    } catch (FileSystemException e) {
      if (e instanceof NoSuchFileException || Files.isRegularFile(root)) {
        return Optional.empty();
      }
      throw e;
    }
    if (!Boolean.TRUE.equals(found.get("isRegularFile"))) {
      return Optional.empty();
    }
    FileTime time = (FileTime) requireNonNull(found.get("lastModifiedTime"));
    long size = (Long) requireNonNull(found.get("size"));
    return Optional.of(
        StoredFile.onFileSystem(name, size, time.toInstant(), " " + found.get("ctime")));
  }

  @Override
  public InputStream open(StoredFile file, long offset) throws IOException {
    return Channels.newInputStream(
        Files.newByteChannel(root.resolve(file.name())).position(offset));
  }

  @Override
  public InputStream open(String name) throws IOException {
    return new FileInputStream(root.resolve(name).toFile());
  }

  @Override
  public OutputStream create(String name) throws IOException {
    MoreFiles.createParentDirectories(root.resolve(name));
    return new BufferedOutputStream(new FileOutputStream(root.resolve(name).toFile()));
  }

  @Override
  public boolean rename(List<String> from, List<String> to) throws IOException {
    for (int i = 0; i < from.size(); i++) {
      if (Files.exists(Path.of(from.get(i)))) {
        MoreFiles.createParentDirectories(Path.of(to.get(i)));
        Files.move(Path.of(from.get(i)), Path.of(to.get(i)), StandardCopyOption.ATOMIC_MOVE);
      }
    }
    return true;
  }

  /** Makes a hard link, which is as good as a copy because neither file is ever changed. */
  @Override
  public boolean copyFrom(FileStore source, String name, String newName) throws IOException {
    if (!(source instanceof LocalStore other)) {
      return false;
    }
    MoreFiles.createParentDirectories(root.resolve(newName));
    try {
      Files.createLink(root.resolve(newName), other.root.resolve(name));
      return true;
    } catch (FileSystemException | UnsupportedOperationException onAnotherDisk) {
      return false;
    }
  }

  /**
   * Writes a file atomically, unless it exists. Another program may be creating it without a lock.
   */
  boolean createNew(String name, byte[] content) throws IOException {
    String draft = name + "." + Digests.random(8);
    try {
      put(draft, content.length, () -> new ByteArrayInputStream(content));
      sync(draft);
      Files.move(root.resolve(draft), root.resolve(name));
      return true;
    } catch (FileAlreadyExistsException e) {
      return false;
    } finally {
      delete(List.of(draft));
    }
  }

  void sync(String name) throws IOException {
    try (FileChannel file = FileChannel.open(root.resolve(name))) {
      file.force(true);
    }
  }

  @Override
  public void delete(Collection<String> names) throws IOException {
    for (String name : names) {
      Files.deleteIfExists(root.resolve(name));
    }
  }
}
