package logs;

import static org.junit.Assert.assertEquals;

import java.util.List;
import org.junit.Test;

public class LogReportTest {
  @Test
  public void sumsUpOnePath() {
    var log = List.of("t1 GET /cart 200 35", "t2 POST /cart 503 90");
    assertEquals(List.of("/cart requests=2 errors=1 p95=90"), LogReport.of(log));
  }
}
