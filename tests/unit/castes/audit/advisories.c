#include "castes/audit/advisories.h"

#include <string.h>

#include "tests/support/shell.h"
#include "tests/unit/common/formats/git/dice.h"

SCRATCH_SUITE(advisories);

/* JSON in these tests has ' for ". */
static void put_json(const char *path, const char *text)
{
    auto_free char *json = copy_text(text);
    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    put(path, json);
}

static const char *record(const char *id, const char *ecosystem, const char *name,
                          const char *events)
{
    return scratch_text("{'id': '%s', 'affected': [{'package': {'ecosystem': '%s', 'name': '%s'},"
                        "'ranges': [{'type': 'ECOSYSTEM', 'events': [%s]}]}]}",
                        id, ecosystem, name, events);
}

static void put_range(const char *id, const char *events)
{
    put_json(scratch_text("osv/%s.json", id), record(id, "PyPI", "Left_Pad", events));
}

/* "IDS > FIX", or the error. */
static const char *judge_in(const char *path, enum ecosystem ecosystem, const char *name,
                            const char *version)
{
    auto_advisories struct advisories *advisories = advisories_new();
    auto_error struct error err = {0};
    auto_exposure struct exposure exposure = {0};
    advisories_want(advisories, ecosystem, name);
    if (advisories_load(advisories, path, &err) < 0)
        return scratch_text("%s; %s", err.cause, err.fix ? err.fix : "");
    advisories_check(advisories, ecosystem, name, version, &exposure);
    auto_free char *ids = strings_join(&exposure.ids, " ");
    return *ids ? scratch_text("%s > %s", ids, exposure.fixed ? exposure.fixed : "none") : "safe";
}

static const char *judge(const char *version)
{
    return judge_in("osv", ECOSYSTEM_PYPI, "left.pad", version);
}

Test(advisories, follows_the_rules_for_events)
{
    static const char *const cases[][3] = {
        {"{'fixed':'2'},{'introduced':'0'}", "0.dev1", "A > 2"},
        {"{'introduced':'1'},{'fixed':'2'}", "2.0", "safe"},
        {"{'introduced':'1'},{'fixed':'2'}", "1rc1", "safe"},
        {"{'introduced':'1'},{'last_affected':'2'}", "2+cpu", "A > none"},
        {"{'introduced':'1'},{'last_affected':'2'}", "2.post1", "safe"},
        {"{'last_affected':'2'},{'introduced':'2'}", "2", "A > none"},
        {"{'last_affected':'2'},{'introduced':'2'}", "3", "safe"},
        {"{'introduced':'2'},{'fixed':'3'},{'introduced':'1'},{'fixed':'2'}", "1", "A > 3"},
        {"{'introduced':'1'},{'limit':'3'},{'limit':'2'}", "2.5", "A > none"},
        {"{'introduced':'1'},{'limit':'3'}", "3", "safe"},
        {"{'introduced':'1'},{'limit':'3'},{'limit':'*'}", "3", "A > none"},
        {"{'fixed':'2'}", "1", "A > 2"},
        {"{'introduced':'0'},{'fixed':'0.7.1.fix1'}", "0.7.1", "A > none"},
        {"{'introduced':'0'},{'fixed':'0.7.1.fix1'}", "0.7.2", "safe"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        put_range("A", cases[i][0]);
        cr_assert_str_eq(judge(cases[i][1]), cases[i][2], "%s at %s", cases[i][0], cases[i][1]);
    }
}

Test(advisories, shuffled_ranges_agree_with_counting)
{
    struct dice dice = dice_new();
    for (int round = 0; round < 30; round++) {
        auto_strings struct strings events = {0};
        bool unsafe[12] = {0};
        for (size_t at = 1 + dice_roll(&dice, 3); at < 9; at += dice_roll(&dice, 3)) {
            strings_adopt(&events, format("{'introduced':'%zu'}", at));
            for (size_t length = 1 + dice_roll(&dice, 3); length; length--)
                unsafe[at++] = true;
            strings_adopt(&events, format("{'fixed':'%zu'}", at));
        }
        for (size_t i = 1; i < events.count; i++) {
            size_t other = dice_roll(&dice, i + 1);
            char *moved = events.items[i];
            events.items[i] = events.items[other];
            events.items[other] = moved;
        }
        auto_free char *list = strings_join(&events, ",");
        put_range("A", list);
        for (size_t version = 0; version < LENGTH(unsafe); version++) {
            size_t safe = version;
            while (unsafe[safe])
                safe++;
            expect_text(judge(scratch_text("%zu", version)),
                        safe == version ? "safe" : scratch_text("A > %zu", safe));
        }
    }
}

Test(advisories, climbs_a_chain_and_prefers_a_final_release)
{
    put_range("B", "{'introduced':'0'},{'fixed':'1.1'}");
    put_range("A", "{'introduced':'1'},{'fixed':'1.2'}");
    put_range("C", "{'introduced':'1.2'},{'fixed':'2.0rc1'}");
    expect_text(judge("1.0"), "A B > 2.0rc1");
    put_range("D", "{'introduced':'2.0rc2'},{'fixed':'2.0'}");
    expect_text(judge("1.0"), "A B > 2.0");
    expect_text(judge("1.3b1"), "C > 2.0rc1");
}

Test(advisories, reads_listed_versions_and_leaves_out_what_does_not_apply)
{
    put_json("osv/a.json",
             "\xef\xbb\xbf{'vulns': [{'id':'W', 'withdrawn':'2024-01-01T00:00:00Z', 'affected':["
             "{'package':{'ecosystem':'PyPI','name':'left-pad'},'versions':['1']}]},"
             "{'id':'V','affected':[{'package':{'ecosystem':'npm','name':'left-pad'},"
             "'versions':['3.0.0']},{'package':{'ecosystem':'PyPI','name':'left-pad'},"
             "'versions':['1.0'],'ranges':[{'type':'GIT','events':[{'introduced':'0'}]}]}]}]}");
    put("osv/README.md", "Not JSON.");
    sh_ok("ln -s . osv/again");
    expect_text(judge("1"), "V > none");
    expect_text(judge("3"), "safe");
    auto_advisories struct advisories *advisories = advisories_new();
    auto_error struct error err = {0};
    cr_assert_eq(advisories_load(advisories, "osv", &err), 0);
    cr_assert_eq(advisories_count(advisories, ECOSYSTEM_NPM), 1);
    cr_assert_eq(advisories_count(advisories, ECOSYSTEM_GO), 0);
    cr_assert_eq(advisories_total(advisories), 1);
}

Test(advisories, a_stray_space_hides_no_advisory)
{
    put_json("osv", scratch_text("[%s, {'id':'B','affected':[{'versions':['1.0.0 '],"
                                 "'package':{'ecosystem':'npm','name':'qs'}}]}]",
                                 record("A", "npm ", " qs", "{'fixed':' 2.0.0'}")));
    expect_text(judge_in("osv", ECOSYSTEM_NPM, "qs", "1.0.0"), "A B > 2.0.0");
}

Test(advisories, a_go_fix_fits_the_module_path)
{
    const char *events = "{'introduced':'0'},{'fixed':'3.1.0'}";
    put_json("go", scratch_text("[%s,%s,%s]", record("A", "Go", "a.test/m", events),
                                record("B", "Go", "a.test/m/v2", events),
                                record("C", "Go", "a.test/m/v3", events)));
    expect_text(judge_in("go", ECOSYSTEM_GO, "a.test/m", "v1.0.0"), "A > v3.1.0+incompatible");
    expect_text(judge_in("go", ECOSYSTEM_GO, "a.test/m/v2", "v2.0.0"), "B > none");
    expect_text(judge_in("go", ECOSYSTEM_GO, "a.test/m/v3", "v3.0.0"), "C > v3.1.0");
}

Test(advisories, a_map_serves_every_ecosystem)
{
    put_json("osv", "{'Left-Pad': '1.2', 'id': '2.0.0'}");
    expect_text(judge("1.1"), "map:Left-Pad@1.2 > 1.2");
    expect_text(judge("1.2"), "safe");
    expect_text(judge_in("osv", ECOSYSTEM_NPM, "id", "1.0.0"), "map:id@2.0.0 > 2.0.0");
}

Test(advisories, a_fault_names_its_file_and_line)
{
    const char *const cases[][2] = {
        {"{\n'id': }", "osv: invalid JSON at line 2"},
        {"{'a,[': '1',\n'b': 2.0}", "osv: line 2: \"b\" needs its lowest safe version"},
        {"[{'id':'A','affected':[ ]},\n\n{'id':'B','affected':{}}]", "line 3, in B: \"affected\""},
        {record("A", "npm", "other", "\n{'fixd':'1'}"), "line 2, in A: an event needs"},
        {record("A", "PyPI", "left-pad", "{'fixed':'soon'}"), "\"soon\" is not a PyPI version"},
        {"[]", "skep advisories update"},
        {record("A", "Maven", "a", "{'introduced':'0'}"), "there are no advisories"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        put_json("osv", cases[i][0]);
        expect_has(judge("1"), cases[i][1]);
    }
}

Test(advisories, reads_a_zip64_of_more_than_65535_files)
{
    put_json("a.json", record("A", "PyPI", "left-pad", "{'introduced':'0'},{'fixed':'2'}"));
    sh_ok("mkdir -p osv/deep && python3 -c \"import zipfile\n"
          "zipfile.ZIP64_LIMIT = 100\n"
          "with zipfile.ZipFile('osv/deep/all.zip', 'w') as z:\n"
          "    z.comment = b'export'\n"
          "    for n in range(66000): z.writestr(f'{n}.json', '[]')\n"
          "    z.write('a.json', compress_type=zipfile.ZIP_DEFLATED)\"");
    expect_text(judge("1"), "A > 2");
}

Test(advisories, no_damage_to_a_zip_passes_for_safety)
{
    put_json("a.json", record("A", "PyPI", "left-pad", "{'introduced':'0'},{'fixed':'2'}"));
    sh_ok(
        "python3 -c \"import zipfile\n"
        "with zipfile.ZipFile('all.zip', 'w', zipfile.ZIP_DEFLATED) as z:\n"
        "    z.writestr('b.json', '{\\\"other\\\": \\\"1\\\"}')\n"
        "    z.write('a.json')\n"
        "whole = open('all.zip', 'rb').read()\n"
        "for at in range(len(whole)):\n"
        "    open(f'cut{at}', 'wb').write(whole[:at])\n"
        "    open(f'bent{at}', 'wb').write(whole[:at] + bytes([whole[at] ^ 85]) + whole[at+1:])\"");
    size_t size = strtoul(sh_ok("wc -c <all.zip"), NULL, 10);
    cr_assert_gt(size, 200);
    for (size_t at = 0; at < size; at++) {
        const char *cut = scratch_text("cut%zu", at), *bent = scratch_text("bent%zu", at);
        expect_has(judge_in(cut, ECOSYSTEM_PYPI, "left-pad", "1"), cut);
        const char *verdict = judge_in(bent, ECOSYSTEM_PYPI, "left-pad", "1");
        cr_assert(text_is(verdict, "A > 2") || strstr(verdict, bent), "%s: %s", bent, verdict);
    }
}

/* Info-ZIP and macOS write such a first header when they cannot go back to it. */
Test(advisories, reads_a_zip_that_was_written_to_a_pipe)
{
    put_json("a.json", record("A", "PyPI", "left-pad", "{'introduced':'0'},{'fixed':'2'}"));
    sh_ok("python3 -c \"import sys, zipfile\n"
          "with zipfile.ZipFile(sys.stdout.buffer, 'w', zipfile.ZIP_DEFLATED) as z:\n"
          "    z.write('a.json'); z.writestr('README', 'text')\" | python3 -c \"import os, sys\n"
          "whole = bytearray(sys.stdin.buffer.read())\n"
          "whole[22:26] = os.path.getsize('a.json').to_bytes(4, 'little')\n"
          "sys.stdout.buffer.write(whole)\" > all.zip");
    expect_text(judge_in("all.zip", ECOSYSTEM_PYPI, "left-pad", "1"), "A > 2");
}

Test(advisories, refuses_a_zip_bomb)
{
    put("bombs.py",
        "import zipfile\n"
        "def pack(name, text, change):\n"
        "    with zipfile.ZipFile(name, 'w', zipfile.ZIP_DEFLATED) as z:\n"
        "        z.writestr('a.json', text)\n"
        "        change(z.filelist)\n"
        "pack('large', '[]' + ' ' * (64 << 20), len)\n"
        "pack('lying', '[]' + ' ' * 999, lambda files: setattr(files[0], 'file_size', 2))\n"
        "pack('shared', '[]' + ' ' * 999999, lambda files: files.extend(files * 9))\n");
    sh_ok("python3 bombs.py");
    expect_has(judge_in("large", ECOSYSTEM_PYPI, "a", "1"), "larger than the limit of 64 MiB");
    expect_has(judge_in("lying", ECOSYSTEM_PYPI, "a", "1"), "the zip is damaged");
    expect_has(judge_in("shared", ECOSYSTEM_PYPI, "a", "1"), "its files overlap");
}
