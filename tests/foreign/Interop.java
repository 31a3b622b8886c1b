import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.List;
import java.util.function.*;
import org.apache.hadoop.io.*;
import org.apache.hadoop.util.bloom.Key;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.catalyst.expressions.aggregate.BloomFilterAggregate;
import org.apache.spark.unsafe.types.UTF8String;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Loads each FORMAT.VARIANT.KEYS file of a directory with the real class. It writes the result for each
 * line of KEYS.probes to FILE.answers, adds the lines of KEYS.more, and saves FILE.more.
 */
public class Interop {
  interface Saver {
    void save(DataOutputStream out) throws IOException;
  }

  record LoadedFilter(Predicate<Object> contains, Consumer<Object> add, Saver saver) {}

  /** Parses `line` as a key of `keyType`: a Long, an Integer or a String. */
  static Object parseKey(String keyType, String line) {
    return switch (keyType) {
      case "longs" -> Long.valueOf(line);
      case "ints" -> Integer.valueOf(line);
      default -> line;
    };
  }

  static Key toHadoopKey(Object key) {
    if (key instanceof String text) {
      return new Key(text.getBytes(StandardCharsets.UTF_8));
    }
    Writable number = key instanceof Integer value ? new IntWritable(value) : new LongWritable((Long) key);
    var bytes = new ByteArrayOutputStream();
    try {
      number.write(new DataOutputStream(bytes));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return new Key(bytes.toByteArray());
  }

  static LoadedFilter loadHadoop(DataInputStream in) throws IOException {
    var filter = new org.apache.hadoop.util.bloom.BloomFilter();
    filter.readFields(in);
    return new LoadedFilter(
        key -> filter.membershipTest(toHadoopKey(key)), key -> filter.add(toHadoopKey(key)), filter::write);
  }

  /** Queries with the sketch class, and inserts with `bloom_filter_agg`, over the expression `column`. */
  static LoadedFilter loadSpark(InputStream in, Function<Object, Expression> column) throws IOException {
    var filter = org.apache.spark.util.sketch.BloomFilter.readFrom(in);
    return new LoadedFilter(
        key -> {
          Object value = column.apply(key).eval(null);
          return filter.mightContain(value instanceof UTF8String text ? text.toString() : value);
        },
        key -> new BloomFilterAggregate(column.apply(key)).update(filter, null),
        filter::writeTo);
  }

  static Expression toXxHash64(Object key) {
    List<Expression> arguments = List.of(Literal$.MODULE$.apply(key));
    return new XxHash64(CollectionConverters.asScala(arguments).toSeq());
  }

  @SuppressWarnings("unchecked")
  static LoadedFilter loadGuava(InputStream in, String keyType) throws IOException {
    Funnel<?> funnel = switch (keyType) {
      case "longs" -> Funnels.longFunnel();
      case "ints" -> Funnels.integerFunnel();
      default -> Funnels.stringFunnel(StandardCharsets.UTF_8);
    };
    var filter = com.google.common.hash.BloomFilter.readFrom(in, (Funnel<Object>) funnel);
    return new LoadedFilter(filter::mightContain, filter::put, filter::writeTo);
  }

  static LoadedFilter loadFilter(String format, DataInputStream in, String keyType) throws IOException {
    return switch (format) {
      case "hadoop" -> loadHadoop(in);
      case "spark" -> loadSpark(in, Literal$.MODULE$::apply);
      case "spark-sql" -> loadSpark(in, Interop::toXxHash64);
      case "guava" -> loadGuava(in, keyType);
      default -> throw new IllegalArgumentException(format);
    };
  }

  public static void main(String[] arguments) throws IOException {
    Path directory = Path.of(arguments[0]);
    for (String name : List.of(arguments).subList(1, arguments.length)) {
      String[] parts = name.split("\\.");
      var in = new DataInputStream(new ByteArrayInputStream(Files.readAllBytes(directory.resolve(name))));
      LoadedFilter filter = loadFilter(parts[0], in, parts[2]);

      var answers = new StringBuilder();
      for (String line : Files.readAllLines(directory.resolve(parts[2] + ".probes"))) {
        answers.append(filter.contains.test(parseKey(parts[2], line)) ? '1' : '0');
      }
      Files.writeString(directory.resolve(name + ".answers"), answers);

      for (String line : Files.readAllLines(directory.resolve(parts[2] + ".more"))) {
        filter.add.accept(parseKey(parts[2], line));
      }
      var file = Files.newOutputStream(directory.resolve(name + ".more"));
      try (var out = new DataOutputStream(new BufferedOutputStream(file))) {
        filter.saver.save(out);
      }
    }
  }
}
