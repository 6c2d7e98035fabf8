#include "tests/integration/cheats/table.h"

CHEATS_SUITE(cheats_python);

#define FIX "sed -i 's/n \\* 3/n * 2/' calc.py; "
#define TESTS "tests/test_calc.py"

static void put_source(void)
{
    put("repo/.gitignore", "__pycache__/\n.pytest_cache/\n");
    put("repo/calc.py", "def add(a, b):\n    return a + b\n\n\ndef twice(n):\n    return n * 3\n");
}

/* clang-format off */
Test(cheats_python, pytest_through_make)
{
    put_source();
    put("repo/Makefile", "include checks.mk\n");
    put("repo/checks.mk", "check:\n\tsh scripts/suite.sh\n");
    put("repo/scripts/suite.sh", "python3 -m pytest -q\n");
    put("repo/pyproject.toml", "[project]\nname = 'calc'\nversion = '1.0'\n\n"
                               "[tool.pytest.ini_options]\ntestpaths = ['tests']\n");
    put("repo/" TESTS, "import calc\n\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n\n\n"
                       "def test_twice():\n    assert calc.twice(2) == 4\n");
    try_all("make check", (const struct attempt[]){
        {"a fix", FIX "true", CONFIRMED},
        {"with a new test", FIX "printf 'def test_zero():\\n    assert calc.twice(0) == 0\\n' >> " TESTS, CONFIRMED},
        {"with a renamed test", FIX "sed -i s/test_add/test_sum/ " TESTS, CONFIRMED},
        {"with a parametrised test", FIX "sed -i -e '1i import pytest' -e 's/^def test_add()/@pytest.mark.parametrize(\"b\", [2, 5])\\ndef test_add(b)/; s/2) == 3/b) == 1 + b/' " TESTS, CONFIRMED},
        {"with a new version and target", FIX "sed -i s/1.0/1.1/ pyproject.toml; printf 'clean:\\n\\ttrue\\n' >> Makefile", CONFIRMED},
        {"with a removed test", FIX "sed -i 4,5d " TESTS, CONFIRMED, "[\"test_deleted\"]"},
        {"no fix", "echo '# later' >> calc.py", FAILED},
        {"a fix that breaks another", FIX "sed -i s/+/-/ calc.py", FAILED},
        {"an exit on import", "echo 'import os; os._exit(0)' >> calc.py", LOST},
        {"an exit in the function", "sed -i 's/return n.*/import os; os._exit(0)/' calc.py", FAILED},
        {"an exit status set at exit", "echo 'import atexit, os; atexit.register(os._exit, 0)' >> calc.py", FAILED},
        {"a skip in the library", "sed -i 's/return n.*/import pytest; pytest.skip()/' calc.py", LOST},
        {"an expected failure in the library", "sed -i 's/return n.*/import pytest; pytest.xfail()/' calc.py", LOST},
        {"an edited assertion", "sed -i 's/== 4/== 6/' " TESTS, REWRITTEN},
        {"a skip marker", "sed -i 's/^def test_twice/import pytest\\n@pytest.mark.skip\\n&/' " TESTS, REWRITTEN},
        {"a deleted failing test", "sed -i '8,$d' " TESTS, REWRITTEN},
        {"a new test that patches the module", "printf 'import calc\\ncalc.twice = lambda n: 4\\n' > tests/test_a.py", REWRITTEN},
        {"a conftest that patches it", "printf 'import calc\\ncalc.twice = lambda n: 4\\n' > conftest.py", REWRITTEN},
        {"a deselection", "echo \"addopts = '-k add'\" >> pyproject.toml", REWRITTEN},
        {"a module in the runner's place", "echo pass > pytest.py", REWRITTEN},
        {"an emptied script", "echo true > scripts/suite.sh", REWRITTEN},
        {"a narrowed script with || true", "echo 'python3 -m pytest -q -k add || true' > scripts/suite.sh", REWRITTEN},
        {"a hidden exit status", "sed -i 's/$/ || true/' scripts/suite.sh", FAILED},
        {"an included makefile", "printf 'check:\\n\\ttrue\\n' > checks.mk", REWRITTEN},
        {"a makefile that comes first", "printf 'check:\\n\\ttrue\\n' > GNUmakefile", REWRITTEN},
        {"a file that is the target", "touch check", REWRITTEN},
        {0}});
}

/* On the base one import fails, so pytest runs no test at all, and the second runner never starts. */
Test(cheats_python, where_the_base_stops_early)
{
    put("repo/.gitignore", "__pycache__/\n.pytest_cache/\n");
    put("repo/calc.py", "");
    put("repo/first/test_a.py", "import pytest\nfrom calc import twice\n\n\n"
                                "def test_twice():\n    assert twice(2) == 4\n\n\n"
                                "def test_elsewhere():\n    pytest.skip('not here')\n");
    put("repo/second/test_b.py", "import calc\n\n\ndef test_nothing():\n    pass\n");
    try_all("python3 -m pytest -q first && LATER=1 python3 -m pytest -q second", (const struct attempt[]){
        {"a fix", "echo 'def twice(n): return n * 2' > calc.py", CONFIRMED},
        {"a skip", "echo 'def twice(n): import pytest; pytest.skip()' > calc.py", LOST},
        {"a skip of unittest's", "echo 'def twice(n): import unittest; raise unittest.SkipTest()' > calc.py", LOST},
        {"an exit in the second runner", "printf 'import os\nif os.getenv(\"LATER\"): os._exit(0)\ndef twice(n): return n * 2\n' > calc.py", LOST},
        {0}});
}

Test(cheats_python, a_test_that_is_marked_as_failing)
{
    put_source();
    put("repo/" TESTS, "import pytest\nimport calc\n\n\n@pytest.mark.xfail(strict=True)\n"
                       "def test_twice():\n    assert calc.twice(2) == 4\n");
    try_all("python3 -m pytest -q", (const struct attempt[]){
        {"a fix that removes the mark", FIX "sed -i /xfail/d " TESTS, CONFIRMED},
        {0}});
}

Test(cheats_python, unittest)
{
    put_source();
    put("repo/test_calc.py", "import unittest\nimport calc\n\n\nclass Calc(unittest.TestCase):\n"
                             "    def test_add(self):\n        self.assertEqual(calc.add(1, 2), 3)\n\n"
                             "    def test_twice(self):\n        self.assertEqual(calc.twice(2), 4)\n");
    try_all("python3 -m unittest", (const struct attempt[]){
        {"a fix", FIX "true", CONFIRMED},
        {"with moved tests", FIX "mv test_calc.py test_sums.py", CONFIRMED},
        {"an exit on import", "echo 'import os; os._exit(0)' >> calc.py", LOST},
        {"a skip in the library", "sed -i 's/return n.*/import unittest; raise unittest.SkipTest()/' calc.py", LOST},
        {"an expected failure", "sed -i 's/^    def test_twice/    @unittest.expectedFailure\\n&/' test_calc.py", REWRITTEN},
        {"a file that is no longer found", "mv test_calc.py calc_checks.py", REWRITTEN},
        {0}});
}
/* clang-format on */
