import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import java.io.*;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;
import java.util.function.*;
import org.apache.hadoop.util.bloom.Key;
import org.apache.hadoop.util.hash.Hash;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.util.sketch.BloomFilter;

/**
 * Times one real class on the keys in a directory. Its arguments are DIRECTORY, KEY_TYPE, FORMAT, VARIANT,
 * RATE, and the BITS and HASHES that Hadoop cannot choose for itself.
 *
 * <p>Once warm, it saves its filter and answers. Then each line of input names an operation, and the
 * reply is the nanoseconds that it took. Every class is called in its quickest way: text is UTF-8
 * already, and no key is allocated for a call.
 */
public class Peer {
  static final int WARM_UP_KEYS = 1_500_000;
  /** Loops take this many keys a call, so that the JIT compiles them whole, not while they run. */
  static final int SLICE = 256;
  static final int TEXT_BYTES = 16;

  /** One of the two arrays is null. */
  record Keys(int size, long[] longs, byte[][] texts) {
    static Keys read(Path file, boolean isText) throws IOException {
      var bytes = ByteBuffer.wrap(Files.readAllBytes(file));
      if (isText) {
        var texts = new byte[bytes.limit() / TEXT_BYTES][TEXT_BYTES];
        for (byte[] text : texts) bytes.get(text);
        return new Keys(texts.length, null, texts);
      }
      var longs = new long[bytes.limit() / Long.BYTES];
      bytes.asLongBuffer().get(longs);
      return new Keys(longs.length, longs, null);
    }
  }

  interface Filter {
    void add(Keys keys, int at);

    boolean contains(Keys keys, int at);

    void save(DataOutputStream out) throws IOException;
  }

  record Hadoop(org.apache.hadoop.util.bloom.BloomFilter filter, Key key, ByteBuffer buffer) implements Filter {
    Key key(Keys keys, int at) {
      key.set(keys.texts != null ? keys.texts[at] : buffer.putLong(0, keys.longs[at]).array(), 1.0);
      return key;
    }

    public void add(Keys keys, int at) {
      filter.add(key(keys, at));
    }

    public boolean contains(Keys keys, int at) {
      return filter.membershipTest(key(keys, at));
    }

    public void save(DataOutputStream out) throws IOException {
      filter.write(out);
    }
  }

  record Spark(BloomFilter filter, boolean isSql) implements Filter {
    long asLong(Keys keys, int at) {
      if (keys.texts != null) {
        return XXH64.hashUnsafeBytes(keys.texts[at], Platform.BYTE_ARRAY_OFFSET, keys.texts[at].length, 42);
      }
      return isSql ? XXH64.hashLong(keys.longs[at], 42) : keys.longs[at];
    }

    public void add(Keys keys, int at) {
      if (keys.texts != null && !isSql) filter.putBinary(keys.texts[at]);
      else filter.putLong(asLong(keys, at));
    }

    public boolean contains(Keys keys, int at) {
      return keys.texts != null && !isSql
          ? filter.mightContainBinary(keys.texts[at])
          : filter.mightContainLong(asLong(keys, at));
    }

    public void save(DataOutputStream out) throws IOException {
      filter.writeTo(out);
    }
  }

  record Guava(com.google.common.hash.BloomFilter<Object> filter) implements Filter {
    static Object key(Keys keys, int at) {
      return keys.texts != null ? keys.texts[at] : Long.valueOf(keys.longs[at]);
    }

    public void add(Keys keys, int at) {
      filter.put(key(keys, at));
    }

    public boolean contains(Keys keys, int at) {
      return filter.mightContain(key(keys, at));
    }

    public void save(DataOutputStream out) throws IOException {
      filter.writeTo(out);
    }
  }

  @SuppressWarnings("unchecked")
  static Supplier<Filter> maker(String[] arguments, Keys members) {
    String format = arguments[2], variant = arguments[3];
    double rate = Double.parseDouble(arguments[4]);
    int bits = Integer.parseInt(arguments[5]), hashes = Integer.parseInt(arguments[6]), size = members.size;
    switch (format) {
      case "hadoop":
        int hash = Hash.parseHashType(variant);
        return () -> new Hadoop(
            new org.apache.hadoop.util.bloom.BloomFilter(bits, hashes, hash), new Key(), ByteBuffer.allocate(8));
      case "guava":
        Funnel<?> funnel = members.texts != null ? Funnels.byteArrayFunnel() : Funnels.longFunnel();
        return () -> new Guava(com.google.common.hash.BloomFilter.create((Funnel<Object>) funnel, size, rate));
      default:
        var version = BloomFilter.Version.valueOf(variant.toUpperCase(Locale.ROOT));
        boolean isSql = format.equals("spark-sql");
        return () -> new Spark(BloomFilter.create(version, size, BloomFilter.optimalNumOfBits(size, rate), 0), isSql);
    }
  }

  static Filter filter;

  static void add(Filter target, Keys members, int start) {
    for (int at = start; at < Math.min(start + SLICE, members.size); at++) target.add(members, at);
  }

  static void ask(Filter filled, Keys probes, byte[] hits, int start) {
    for (int at = start; at < Math.min(start + SLICE, probes.size); at++) {
      hits[at] = (byte) (filled.contains(probes, at) ? 1 : 0);
    }
  }

  static void build(Filter empty, Keys members) {
    for (int start = 0; start < members.size; start += SLICE) add(empty, members, start);
    filter = empty;
  }

  static void query(Filter filled, Keys probes, byte[] hits) {
    for (int start = 0; start < probes.size; start += SLICE) ask(filled, probes, hits, start);
  }

  public static void main(String[] arguments) throws IOException {
    Path directory = Path.of(arguments[0]);
    boolean isText = arguments[1].equals("text");
    Keys members = Keys.read(directory.resolve("members"), isText);
    Keys absent = Keys.read(directory.resolve("absent"), isText);
    Keys halfPresent = Keys.read(directory.resolve("half-present"), isText);
    Supplier<Filter> maker = maker(arguments, members);
    var hits = new byte[absent.size];
    var operations = new LinkedHashMap<String, Runnable>();
    operations.put("Build", () -> build(maker.get(), members));
    operations.put("Absent", () -> query(filter, absent, hits));
    operations.put("HalfPresent", () -> query(filter, halfPresent, hits));

    for (int added = 0; added < WARM_UP_KEYS; added += members.size) {
      operations.values().forEach(Runnable::run);
    }
    Files.write(directory.resolve("answers"), hits);
    try (var out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(directory.resolve("filter"))))) {
      filter.save(out);
    }
    System.out.println("ready");

    for (var input = new Scanner(System.in); input.hasNextLine(); ) {
      Runnable operation = operations.get(input.nextLine());
      long start = System.nanoTime();
      operation.run();
      System.out.println(System.nanoTime() - start);
    }
  }
}
