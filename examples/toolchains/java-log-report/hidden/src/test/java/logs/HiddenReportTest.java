package logs;

import static org.junit.Assert.assertEquals;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.Test;

public class HiddenReportTest {
  @Test
  public void ordersByRequestsAndThenByPath() {
    var given = List.of("t GET /b 404 1", "t GET /z?q=1 500 2", "t GET /a 200 3", "t GET /z 499 4");
    var expected = List.of("/z requests=2 errors=1 p95=4", "/a requests=1 errors=0 p95=3", "/b requests=1 errors=0 p95=1");
    assertEquals(expected, LogReport.of(given));
  }

  @Test
  public void takesTheNearestRank() {
    var twenty = IntStream.range(0, 20).mapToObj(index -> "t GET / 200 " + (100 - 5 * index)).toList();
    assertEquals(List.of("/ requests=20 errors=0 p95=95"), LogReport.of(twenty));
  }

  @Test
  public void countsMalformedLinesButNotBlankOnes() {
    assertEquals(List.of("malformed=2"), LogReport.of(List.of("", "  ", "t GET / 200", "t GET / ok 5")));
    assertEquals(List.of(), LogReport.of(List.of()));
  }
}
