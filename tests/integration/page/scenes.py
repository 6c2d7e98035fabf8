"""What a reviewer does on the page, one function for each test of page.c."""
import glob
import os
import sys
import time

from browser import Browser

SERVER = "http://127.0.0.1:8765/"
with open(os.environ["SKEP_HOME"] + "/serve.token") as file:
    TOKEN = file.read().strip()
RUN = os.environ["ID"]
ROWS = "document.querySelectorAll('#runs li').length"

# The lowest contrast ratio, as WCAG reckons it, of any text on show.
CONTRAST = """(() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (c) => (c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4);
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const ground = (element) => {
    const own = channels(getComputedStyle(element).backgroundColor);
    return own[3] === 0 ? ground(element.parentElement) : own;
  };
  return Math.min(...[...document.body.querySelectorAll("*")]
    .filter((one) => one.checkVisibility() && one.firstChild?.data?.trim())
    .map((one) => light(channels(getComputedStyle(one).color)) / light(ground(one)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
})()"""
SPILLS = "[...document.querySelectorAll('html, main, nav')].some((one) => one.scrollWidth > one.clientWidth)"


def open_run(page, run=RUN):
    page.send("Page.navigate", url=f"{SERVER}#token={TOKEN}&run={run}")
    page.until("document.querySelector('#panes')?.checkVisibility()")
    page.focused("#run-title" if run else "body")
    assert "token" not in page.value("location.href")


def decide(page, button, question):
    page.tab_to(button)
    page.press("Enter")
    page.sees("#confirm", question)
    page.focused("#confirm-no")
    page.press("Tab", "Enter")


def keyboard(page):
    page.send("Page.navigate", url=SERVER)
    page.focused("#token")
    page.shoot("sign-in")
    page.press(*"wrong", "Enter")
    page.sees("#trouble", "That token is wrong")
    page.focused("#token")
    page.press(*TOKEN, "Enter")
    page.until(f"{ROWS} === 4")
    page.sees("#load", "2 to review")

    page.press("j", "j", "Enter")
    page.sees(".pending", "the command make client")
    page.focused("#run-title")
    page.shoot("pending")
    page.press("j", "Enter")
    page.sees(".reverify", "failed")
    page.sees(".claim", "passed")
    assert page.text("#approve") is None
    page.tab_to(".log.verify summary")
    page.press("Enter")
    page.sees(".log.verify pre", "ImportError")
    page.press("Escape")
    page.focused("#runs li:nth-child(3) a")

    page.press("k", "k", "Enter")
    page.sees(".diff tr.removed", "time.sleep(1)")
    page.sees(".reverify", "confirmed by the pin")
    page.sees(".denials", "pypi.test")
    page.tab_to("#approve")
    page.press("Enter")
    page.sees("#confirm", f"skep/{RUN}")
    page.press("Escape")
    page.focused("#approve")
    page.press("Enter")
    page.tab_to("#actor")
    page.press(*"Grace")
    page.shoot("confirm")
    page.press("Tab", "Tab", "Enter")
    page.sees("#run dl", "approved by api:Grace")

    page.press("/", *"client")
    page.until(f"{ROWS} === 1")
    page.press(*["Backspace"] * 6)
    page.until(f"{ROWS} === 4")
    page.press("Tab", "ArrowDown")
    page.until(f"{ROWS} === 1 && location.hash.includes('state=awaiting')")
    page.tab_to("#runs a")
    page.press("Enter")
    page.sees(".pending", "Asks for")
    decide(page, "#approve", "Grant and resume?")
    page.sees(".diff", "+changed")
    page.sees("#run dl", "Resumes")
    decide(page, "#deny", "Deny?")
    page.sees("#no-runs", "No run matches")
    page.tab_to("#sign-out")
    page.press("Enter")
    page.focused("#token")
    assert page.value("sessionStorage.length") == 0


def looks(page):
    open_run(page)
    page.sees(".diff", "2 ** attempt")
    page.sees(".timeline", "test_retry.py")
    page.until(f"{ROWS} === 4")
    grounds = set()
    for name, width, height, scheme in (
        ("light", 1200, 860, "light"), ("dark", 1200, 860, "dark"), ("narrow", 360, 1400, "light"),
    ):
        page.screen(width, height, scheme)
        page.shoot(name)
        assert page.value(CONTRAST) >= 4.5, (name, page.value(CONTRAST))
        assert not page.value(SPILLS), name
        grounds.add(page.value("getComputedStyle(document.body).backgroundColor"))
        tops = page.value("[...document.querySelectorAll('.checks section')].map((one) => one.offsetTop)")
        assert (tops[0] == tops[1]) == (name != "narrow")
    assert len(grounds) == 2
    assert not page.value("document.querySelector('nav').checkVisibility()")
    page.screen(360, 600, "dark")
    page.tab_to(".back")
    page.press("Enter")
    page.sees("#runs", "Inline the retry loop")
    page.shoot("narrow-list")
    assert not page.value(SPILLS)


def live(page):
    open_run(page)
    page.sees(".timeline", "at the gate")
    page.sees("#run .badges", "running")
    open("watching", "w").close()
    page.sees(".timeline", "second step")
    page.sees(".diff", "+changed")
    assert page.text(".timeline").count("at the gate") == 1
    page.until("!document.querySelector('#trouble').innerText")


def cancel(page):
    open_run(page)
    decide(page, "#cancel", "Cancel the run?")
    page.sees(".summary", "cancelled")


def markup(page):
    open_run(page)
    page.tab_to(".log.output summary")
    page.press("Enter")
    for place in "#runs", "#run-title", ".summary", ".claim", ".diff", ".timeline", ".log.output pre":
        page.sees(place, "<img src=x onerror=ran=1>")
    for words in "<img src=x>.txt", "if admin ⟨U+202E⟩:", "3001 more characters", "binary", "new mode 100755":
        page.sees(".diff", words)
    page.sees(".risks", "Risk flags")
    assert not page.value(SPILLS)
    page.shoot("markup")
    page.tab_to(".artifacts button")
    page.press("Enter")
    while not glob.glob("downloads/*.html"):
        time.sleep(0.05)
    assert not page.value("window.ran || Boolean(document.querySelector('#panes img, #panes script'))")

    # Were the page's own code ever to hand markup to the browser, the policy would stop it.
    assert not page.faults, page.faults
    assert page.value("try { document.body.innerHTML = '<b>'; } catch (error) { error.name }") == "TypeError"
    page.value("document.body.append(Object.assign(document.createElement('style'), {innerText: 'a{}'}))")
    while not any("style-src" in str(fault) for fault in page.faults):
        page.value("new Promise((wake) => setTimeout(wake, 50))")
    page.faults.clear()


def paging(page):
    open_run(page, "")
    page.until(f"{ROWS} === 50")
    page.tab_to("#older")
    page.press("Enter")
    page.until(f"{ROWS} === 1")
    page.tab_to("#newer")
    page.press("Enter")
    page.until(f"{ROWS} === 50")
    page.send("Page.navigate", url=f"{SERVER}#caste=audit&run=absent")
    page.sees("#no-runs", "No run matches")
    page.sees("#trouble", "is not the id of one run")


browser = Browser()
try:
    globals()[sys.argv[1]](browser)
    assert not browser.faults, browser.faults
    assert all(url.startswith(SERVER) and TOKEN not in url for url in browser.requests), browser.requests
finally:
    browser.close()
