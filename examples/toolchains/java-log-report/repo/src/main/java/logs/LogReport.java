package logs;

import java.util.List;

public final class LogReport {
  public static List<String> of(List<String> lines) {
    throw new UnsupportedOperationException();
  }
}
