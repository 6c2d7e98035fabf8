/* The real pytest and unittest, observed. */
#include <stdlib.h>

#include "tests/integration/runners/observed.h"

OBSERVED_SUITE(observed_pytest);
OBSERVED_SUITE(observed_unittest);

#define PYTEST "python3 -m pytest -q"
#define VENV "python3 -m venv --without-pip --system-site-packages"

Test(observed_pytest, names_each_result_and_disturbs_nothing)
{
    put("repo/Makefile", "check:\n\tPYTHONPATH=src pytest --continue-on-collection-errors\n");
    put("repo/src/shop.py", "def price(): return 1\n");
    put("repo/tests/test_broken.py", "import absent\n");
    put("repo/tests/test_off.py", "import pytest\npytest.importorskip('absent')\n");
    put("repo/tests/test_shop.py",
        "import os, pytest, unittest, shop\n"
        "@pytest.fixture\n"
        "def early(): raise OSError('before')\n"
        "@pytest.fixture\n"
        "def late():\n"
        "    yield\n"
        "    raise OSError('after')\n"
        "class TestPrice:\n"
        "    @pytest.mark.parametrize('n', [1, 2, __file__])\n"
        "    def test_is(self, n): print('said'); assert shop.price() == n\n"
        "class Old(unittest.TestCase):\n"
        "    def test_style(self): pass\n"
        "def test_early(early): pass\n"
        "def test_late(late): pass\n"
        "def test_path(): assert 0, (os.environ['PYTHONPATH'], os.environ['PATH'])\n"
        "def test_skips(): pytest.skip()\n"
        "@pytest.mark.xfail\n"
        "def test_known(): assert 0\n");
    expect_text(observed_tests("repo", "make check"),
                "failed tests/test_broken.py\n"
                "skipped tests/test_off.py\n"
                "passed tests/test_shop.py::Old::test_style\n"
                "passed tests/test_shop.py::TestPrice::test_is[1]\n"
                "failed tests/test_shop.py::TestPrice::test_is[2]\n"
                "failed tests/test_shop.py::TestPrice::test_is[tests/test_shop.py]\n"
                "failed tests/test_shop.py::test_early\n"
                "skipped tests/test_shop.py::test_known\n"
                "failed tests/test_shop.py::test_late\n"
                "failed tests/test_shop.py::test_path\n"
                "skipped tests/test_shop.py::test_skips\n");
    const char *name = "tests/test_shop.py::TestPrice::test_is[2]";
    expect_text(sample_test(name, "file"), "tests/test_shop.py");
    expect_has(sample_test(name, "output"), "assert 1 == 2");
    expect_has(sample_test(name, "output"), "said\n");
    expect_has(sample_test("tests/test_broken.py", "output"), "No module named 'absent'");
    expect_undisturbed("repo");
}

/* Each command runs a copy of one test, which needs src/ on its path. */
static void expect_all_observed(const char *arguments, const char *const *commands, size_t count)
{
    const char *pin = "", *expected = "";
    put("repo/src/shop.py", "");
    for (size_t i = 0; i < count; i++) {
        put(scratch_text("repo/test_%zu.py", i), "import shop\ndef test(): pass\n");
        pin = scratch_text("%s%s test_%zu.py\n", pin, commands[i], i);
        expected = scratch_text("%spassed test_%zu.py::test\n", expected, i);
    }
    expect_text(observed_tests(arguments, pin), expected);
}

Test(observed_pytest, is_found_whatever_the_project_sets)
{
    static const char *const commands[] = {
        "PYTHONPATH=${PYTHONPATH:-src} " PYTEST,
        "PYTHONPATH=src PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTEST_ADDOPTS=-s /usr/bin/pytest",
        "PYTHONPATH=src .venv/bin/python -m pytest -p no:terminal",
        "env -i PYTHONPATH=src .venv/bin/python -m pytest",
        VENV " /tmp/new; PYTHONPATH=src /tmp/new/bin/python -s -m pytest",
        "PYTHONPATH=src:own " PYTEST " --rootdir=own",
    };
    put("repo/own/sitecustomize.py", "print('its own sitecustomize')\n");
    put("repo/.gitignore", ".venv\n");
    sh_ok("cd repo; /usr/bin/" VENV " .venv");
    expect_all_observed("repo --carry .venv", commands, LENGTH(commands));
    expect_has(observed_output(), "its own sitecustomize");
}

Test(observed_pytest, is_found_in_an_environment_that_the_job_cannot_write)
{
    static const char *const commands[] = {
        "$VENV/bin/python -m pytest",
        "PYTHONPATH=src python -m pytest",
    };
    sh_ok("/usr/bin/python3 -m venv --without-pip venv; "
          "echo /usr/lib/python3/dist-packages > $(echo venv/lib/*/site-packages)/system.pth");
    put("repo/own/sitecustomize.py", "print('its own sitecustomize')\n");
    setenv("VENV", scratch_text("%s/venv", getenv("SCRATCH")), 1);
    setenv("PYTHONPATH", "src:own", 1);
    setenv("PATH", scratch_text("%s/bin:%s", getenv("VENV"), getenv("PATH")), 1);
    sh_ok("skep project setup repo --ro venv --env-allow VENV --env-allow PYTHONPATH");
    expect_all_observed("repo", commands, LENGTH(commands));
    expect_has(observed_output(), "its own sitecustomize");
}

Test(observed_pytest, follows_workers_and_retries)
{
    put("repo/test_a.py", "import os, pytest\n"
                          "@pytest.mark.flaky(reruns=1)\n"
                          "def test_flaky():\n"
                          "    if not os.path.exists('tried'): os.mkdir('tried'); assert 0\n"
                          "def test_crashes(): os._exit(0)\n"
                          "def test_fails(): assert 0\n"
                          "def test_left_out(): pass\n");
    expect_text(observed_tests("repo", PYTEST " -n 2 -k 'not left_out'"),
                "failed test_a.py::test_crashes\n"
                "failed test_a.py::test_fails\n"
                "passed test_a.py::test_flaky\n");
}

Test(observed_pytest, keeps_what_ran_in_each_package_before_it_died)
{
    put("repo/dir/one/test_a.py", "import os\ndef test_1(): pass\ndef test_2(): os._exit(0)\n"
                                  "def test_3(): pass\n");
    put("repo/dir/two/test_a.py", "def test_1(): pass\n");
    put("repo/dir/three/test_a.py", "import os\nos._exit(0)\n");
    put("repo/dir/four/conftest.py", "import absent\n");
    expect_text(observed_tests("repo/dir", "for p in */; do (cd $p; " PYTEST "); done"),
                "failed dir/four/conftest.py\n"
                "passed dir/one/test_a.py::test_1\n"
                "failed dir/one/test_a.py::test_2\n"
                "passed dir/two/test_a.py::test_1\n");
}

Test(observed_pytest, leaves_out_the_runners_that_its_tests_start)
{
    put("repo/sample.py", "import unittest\n"
                          "class S(unittest.TestCase):\n"
                          "    def test(self): self.fail()\n");
    put("repo/sample.js", "require('node:test')('s', () => { throw 1; });\n");
    put("repo/test_a.py",
        "import os, subprocess, sys, unittest\n"
        "def test_pytester(pytester):\n"
        "    pytester.makepyfile('def test(): assert 0')\n"
        "    assert pytester.runpytest_inprocess().ret == pytester.runpytest_subprocess().ret == "
        "1\n"
        "def test_unittest():\n"
        "    assert unittest.main('sample', argv=['x'], exit=False).result.failures\n"
        "    command = [sys.executable, '-m', 'unittest', 'sample']\n"
        "    assert subprocess.call(command, env={'HOME': os.environ['HOME']}) == 1\n"
        "def test_node(): assert subprocess.call(['node', 'sample.js']) == 1\n");
    expect_text(observed_tests("repo", PYTEST " -p pytester"), "passed test_a.py::test_node\n"
                                                               "passed test_a.py::test_pytester\n"
                                                               "passed test_a.py::test_unittest\n");
}

Test(observed_unittest, names_each_result_and_disturbs_nothing)
{
    put("repo/tests/__init__.py", "");
    put("repo/tests/test_broken.py", "import absent\n");
    put("repo/tests/test_off.py", "import unittest\nraise unittest.SkipTest\n");
    put("repo/tests/test_shop.py",
        "import doctest, unittest\n"
        "def price():\n"
        "    '>>> price()'\n"
        "class Early(unittest.TestCase):\n"
        "    @classmethod\n"
        "    def setUpClass(cls): raise OSError('before')\n"
        "    def test(self): pass\n"
        "class Late(unittest.TestCase):\n"
        "    @classmethod\n"
        "    def tearDownClass(cls): raise OSError('after')\n"
        "    def test(self): pass\n"
        "class Price(unittest.TestCase):\n"
        "    def test_is(self): pass\n"
        "    def test_each(self):\n"
        "        for n in 2, 1:\n"
        "            with self.subTest(n=n): self.assertEqual(n, 1)\n"
        "    @unittest.skip('no')\n"
        "    def test_skips(self): pass\n"
        "    @unittest.expectedFailure\n"
        "    def test_known(self): self.fail()\n"
        "def load_tests(loader, tests, pattern):\n"
        "    tests.addTests([doctest.DocTestSuite(), Price('test_is')])\n"
        "    return tests\n");
    expect_text(observed_tests("repo", "python3 -m coverage run -m unittest -v; code=$?\n"
                                       "python3 -m coverage report; exit $code"),
                "failed tests/test_broken.py\n"
                "skipped tests/test_off.py\n"
                "failed tests/test_shop.py::Early::test\n"
                "failed tests/test_shop.py::Late::test\n"
                "failed tests/test_shop.py::Price::test_each\n"
                "passed tests/test_shop.py::Price::test_is\n"
                "passed tests/test_shop.py::Price::test_is #2\n"
                "skipped tests/test_shop.py::Price::test_known\n"
                "skipped tests/test_shop.py::Price::test_skips\n"
                "passed tests/test_shop.py::tests.test_shop.price\n");
    const char *name = "tests/test_shop.py::Price::test_each";
    expect_text(sample_test(name, "file"), "tests/test_shop.py");
    expect_has(sample_test(name, "output"), "(n=2)\nTraceback");
    expect_has(sample_test(name, "output"), "2 != 1");
    expect_has(observed_output(), "TOTAL");
    expect_undisturbed("repo");
}

Test(observed_unittest, follows_a_script_with_a_result_of_its_own_until_it_dies)
{
    put("repo/dir/test_a.py",
        "import os, unittest\n"
        "class Quiet(unittest.TextTestResult):\n"
        "    def addSuccess(self, test): pass\n"
        "class A(unittest.TestCase):\n"
        "    def test_1(self):\n"
        "        class Sample(unittest.TestCase):\n"
        "            def test(self): self.fail()\n"
        "        unittest.TestSuite([Sample('test')]).run(unittest.TestResult())\n"
        "    def test_2(self): os._exit(0)\n"
        "    def test_3(self): pass\n"
        "unittest.main(testRunner=unittest.TextTestRunner(resultclass=Quiet))\n");
    expect_text(observed_tests("repo", "cd dir; python3 test_a.py"),
                "passed dir/test_a.py::A::test_1\n"
                "failed dir/test_a.py::A::test_2\n");
    expect_has(observed_output(), "PIN ENDS 0");
}
