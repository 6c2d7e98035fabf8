package a;

import org.junit.Assert;
import org.junit.Ignore;
import org.junit.Test;

public class CalcTest {
    static int attempts;

    @Test public void passes() {}

    @Test public void wrong() { Assert.fail("got 3"); }

    @Test public void flaky() { Assert.assertEquals(2, ++attempts); }

    @Test @Ignore public void later() {}
}
