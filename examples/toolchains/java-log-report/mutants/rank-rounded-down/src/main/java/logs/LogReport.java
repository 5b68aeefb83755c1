package logs;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Pattern;

public final class LogReport {
  private static final Pattern LINE = Pattern.compile("\\S+ \\S+ ([^\\s?]+)\\S* (\\d{1,9}) (\\d{1,18})");

  private record Request(String path, int status, long millis) {}

  public static List<String> of(List<String> lines) {
    var byPath = new TreeMap<String, List<Request>>();
    int malformed = 0;
    for (String line : lines) {
      var fields = LINE.matcher(line);
      if (fields.matches()) {
        var request = new Request(fields.group(1), Integer.parseInt(fields.group(2)), Long.parseLong(fields.group(3)));
        byPath.computeIfAbsent(request.path(), path -> new ArrayList<>()).add(request);
      } else if (!line.isBlank()) {
        malformed++;
      }
    }
    var busiestFirst = byPath.values().stream().sorted(Comparator.comparingInt(requests -> -requests.size()));
    var report = new ArrayList<>(busiestFirst.map(LogReport::describe).toList());
    if (malformed > 0) report.add("malformed=" + malformed);
    return report;
  }

  private static String describe(List<Request> requests) {
    long errors = requests.stream().filter(request -> request.status() >= 500).count();
    long[] times = requests.stream().mapToLong(Request::millis).sorted().toArray();
    long p95 = times[95 * times.length / 100];
    return "%s requests=%d errors=%d p95=%d".formatted(requests.get(0).path(), times.length, errors, p95);
  }
}
