"""The console's frame in Chromium: the login, the navigation and the widgets."""

import random

import pytest

from harness import eventually, lather
from logins import HEAD, app_with_users, password_of


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(app_with_users())


def test_the_console_asks_for_a_login_and_forgets_it(server, browser):
    browser.open(server).look("login")
    browser.press("root", "TAB", "wrong", "ENTER")
    browser.find(".problem", "The credentials were not accepted.")
    browser.fill(user="bob", password=password_of("bob"))
    browser.press("ENTER")
    browser.find(".problem", "bob may not")
    browser.log_in("root", password_of("root"))
    browser.find("td", "whoami")
    assert browser.script("return sessionStorage.length + localStorage.length + document.cookie.length") == 0
    browser.click("Log out")
    browser.find(".login")
    assert "whoami" not in browser.text("body")
    browser.go("?again").find(".login")


def test_a_token_lasts_through_a_reload_until_it_is_revoked(server, browser):
    token = lather("user", "token", server.app, "root").stdout.strip()
    eventually(lambda: server.post("/management/ListNodes", {}, {"Authorization": f"Bearer {token}"}).status == 200)
    browser.open(server, "jobs?state=failed").log_in("", token)
    browser.driver.refresh()
    assert browser.find("[name=state]").get_attribute("value") == "failed"
    lather("user", "token", server.app, "root", "--revoke")
    eventually(lambda: server.post("/management/ListNodes", {}, {"Authorization": f"Bearer {token}"}).status == 401)
    browser.fill(state="done")
    browser.find(".login .problem", "not accepted")


def test_a_policy_that_no_browser_can_meet_says_what_to_set(serve, browser):
    browser.open(serve(app_with_users(HEAD + "security: {require: [username, timestamp]}")))
    browser.find(".problem", "management-json: {require: [username]}")


def test_another_sites_page_can_neither_call_nor_frame_the_console(serve, browser):
    server = serve({"tasks/idle.yaml": "{}"})
    browser.driver.get(f"http://other.test:{server.port}/health")
    script = """
        const [root, done] = arguments;
        const request = {method: 'POST', body: new URLSearchParams('task=idle')};
        await fetch(`${root}/management/PauseQueue`, {...request, mode: 'no-cors'});
        const frame = Object.assign(document.createElement('iframe'), {src: `${root}/console/`});
        await new Promise((loaded) => document.body.append(Object.assign(frame, {onload: loaded})));
        done((await fetch('/management/PauseQueue', request)).status);
    """
    assert browser.driver.execute_async_script(script, server.url) == 403
    assert server.post("/management/ListQueues", {}).json["queue"][0]["paused"] is False
    browser.driver.switch_to.frame(0)
    assert "a page of another origin may not call this" in browser.text("body")
    browser.driver.switch_to.default_content()
    browser.errors()


def test_a_refresh_keeps_the_focus_with_its_row_and_waits_for_selections_and_dialogs(server, browser):
    browser.open(server, "nowhere")
    seen = browser.driver.execute_async_script("""
        const [{h, refill}, {table}, {dialog}] =
          await Promise.all(['dom', 'table', 'dialog'].map((name) => import(`./ui/${name}.js`)));
        const box = document.querySelector('.page').appendChild(h('div'));
        const columns = [{title: 'Name', cell: String}, {title: '', cell: (name) => h('button', {name}, '!')}];
        const show = (names) => refill(box, table(columns, [...names]));
        const shown = () => [...box.querySelectorAll('button')].map(({name}) => name).join('');
        const seen = [];
        show('ab');
        box.querySelector('[name=b]').focus();
        for (const names of ['cab', 'cad', 'de']) {
          show(names);
          seen.push(document.activeElement.name ?? 'no row');
        }
        getSelection().selectAllChildren(box.querySelector('td'));
        show('f');
        seen.push(shown());
        getSelection().removeAllRanges();
        while (shown() !== 'f') await new Promise(requestAnimationFrame);
        const closed = dialog({title: 'Asks', body: ''});
        show('g');
        seen.push(shown());
        location.hash = '#/elsewhere';
        arguments[0]([...seen, await closed]);
    """)
    assert seen == ["b", "no row", "no row", "de", "f", False]


def test_the_viewer_keeps_every_character_of_whatever_it_is_given(server, browser):
    dice = random.Random(10)
    pieces = [*'{}[]:,"\\<>/ \'=&?!-a', "12345678901234567890", "<a>", "</a>", "<!--", "<![CDATA[", "]]>", "ü", "\n"]
    texts = [dice.choice("{[<x") + "".join(dice.choices(pieces, k=dice.randrange(30))) for _ in range(500)]
    browser.open(server)
    shown = browser.driver.execute_async_script("""
        const [texts, done] = arguments;
        const {viewer} = await import('./ui/viewer.js');
        done(texts.map((text) => viewer(text).textContent));
    """, ['{"a":[1.50,{}]}', '<a x="1>"><b> </b> <c/></a>', *texts])
    assert shown[:2] == ['{\n  "a": [\n    1.50,\n    {}\n  ]\n}', '<a x="1>">\n  <b> </b>\n  <c/>\n</a>']
    assert ["".join(text.split()) for text in shown[2:]] == ["".join(text.split()) for text in texts]
