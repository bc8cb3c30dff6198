"""The console's pages for components, users, rights and trials, in Chromium."""

import pytest

from deployments import command
from harness import eventually
from logins import Caller, basic, callers, password_of, users_file, whoami
from steering import APP, await_calls, press, stored_users

# Searches for ann and then for bob, and lets the answer about ann come last.
OVERTAKEN_SEARCH = """
    const [user, real] = [document.querySelector('[name=user]'), fetch];
    const texts = [];
    window.fetch = async (...request) => {
      const reply = await real(...request);
      const text = await reply.text();
      reply.text = () => new Promise((give) => (texts[Number(request[1].body.includes('ann'))] = () => give(text)));
      return reply;
    };
    for (user.value of ['ann', 'bob']) user.form.requestSubmit();
    window.fetch = real;
    const pause = () => new Promise((later) => setTimeout(later, 5));
    while (!texts[0] || !texts[1]) await pause();
    for (const give of texts) await pause(give());
    arguments[0]();
"""


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(APP)


@pytest.fixture
def admin(server):
    (server.app / "users.json").write_bytes(users_file())
    return Caller(server, basic("root"))


def enter(browser, server, address):
    browser.open(server, address).log_in("root", password_of("root"))


def activate(browser, label):
    """By the keyboard, the control with that accessible name."""
    browser.script("arguments[0].focus()", browser.find(f'[aria-label="{label}"]:not([aria-disabled])'))
    browser.press("ENTER")


def envelope_of(browser, label):
    return "".join(line.strip() for line in browser.find(f'[aria-label="{label}"]').text.splitlines())


def test_an_empty_app_says_so_on_each_page(serve, browser):
    browser.open(serve({}))
    for page, words in [
        ("components", "has no components"), ("users", "nobody logs in"),
        ("rights", "lets everyone do everything"), ("try", "has no operations"),
    ]:
        assert words in browser.go(page).text()
        browser.look(f"{page}-empty")


def test_a_component_is_stopped_sized_and_started_from_the_keyboard(admin, browser):
    enter(browser, admin, "components")
    assert browser.rows()[1][:4] == ["press", "exec", "Presses <b>flat</b>.", "started"]
    activate(browser, "Stop press")
    browser.find(".badge", "stopped")
    job = admin.submit("flatten")
    await_calls(admin, 0, 1)
    activate(browser, "Instances of press")
    browser.find("dialog")
    browser.press("3", "ENTER")
    eventually(lambda: browser.rows()[1][5:7] == ["1", "set 3"], "the figures")
    assert browser.focused.accessible_name == "Instances of press"
    browser.look("components")
    browser.press("TAB", "ENTER")
    assert admin.ended(job)["state"] == "done"

    browser.go("components/press")
    assert "A file to wait for." in browser.text() and "its file says 1" in browser.text()
    browser.look("component")
    browser.click("Instances")
    browser.find("dialog")
    browser.fill(instances="")
    browser.click("Set")
    browser.find(".stat", "by its file")
    assert press(admin)["instances"] == 1


def test_users_are_added_changed_and_deleted(server, admin, browser):
    enter(browser, admin, "users")
    browser.click("Add a user")
    browser.find("dialog")
    browser.press("<i>zoë", "TAB", "secret", "TAB", "secrte", "TAB", "TAB", "staff\nnight shift")
    browser.click("Add")
    browser.find("dialog .problem", "passwords differ")
    browser.look("users-adding")
    browser.fill(again="secret")
    browser.press("ENTER")
    browser.find("td", "<i>zoë")
    assert stored_users(server)["<i>zoë"]["groups"] == ["staff", "night shift"]
    assert whoami(server, basic("<i>zoë", "secret")) == "<i>zoë"
    browser.look("users")

    activate(browser, "Groups: root")
    browser.find("dialog")
    browser.fill(groups="staff")
    browser.click("Save")
    browser.find("dialog .problem", "without a manager")
    browser.press("ESCAPE")
    activate(browser, "Password: root")
    browser.find("dialog")
    browser.press("another", "TAB", "another", "ENTER")
    eventually(lambda: whoami(server, basic("root")) == 401, "the end of the old password")
    activate(browser, "Delete: <i>zoë")
    browser.find("dialog")
    browser.click("Delete")
    browser.gone("td", "<i>zoë")
    assert "<i>zoë" not in stored_users(server)
    browser.click("staff", "[aria-label=Groups]")
    eventually(lambda: [row[0] for row in browser.rows('[aria-label="In the users file"]')] == ["ann"], "the filter")


def test_rights_are_shown_and_a_tasks_are_changed(admin, browser):
    def tasks():
        return {row[0]: [" ".join(cell.split()) for cell in row[1:3]] for row in browser.rows("[aria-label=Tasks]")}

    enter(browser, admin, "rights")
    assert tasks()["report"] == ["group:analysts", "user:bob and managers"]
    assert tasks()["book"][0] == "anyone by default, if they may execute ledger"
    browser.look("rights")
    browser.fill(user="bob")
    browser.press("ENTER")
    browser.find(".badge", "yes")
    assert tasks()["report"] == ["no group:analysts", "yes user:bob and managers"]
    browser.look("rights-of-user")
    browser.driver.execute_async_script(OVERTAKEN_SEARCH)
    assert browser.text("h1") == "What bob may do" and tasks()["report"][0] == "no group:analysts"

    activate(browser, "Change who may use report")
    browser.find("dialog")
    browser.fill(execute="bob")
    browser.click("Save and deploy")
    browser.find("dialog .problem", "expected user:NAME")
    browser.look("rights-changing")
    browser.fill(execute="user:bob\ngroup:night shift", modify="")
    browser.click("Save and deploy")
    eventually(lambda: tasks()["report"][0] == "yes user:bob group:night shift", "the new rights")
    assert [caller.post("/tasks/report", {}).status for caller in callers(admin, "bob", "ann")] == [200, 403]
    text = (admin.app / "tasks/report.yaml").read_text()
    assert "# For the board." in text and "# plain" in text and "modify" not in text


def test_a_change_of_rights_in_a_deployed_version_says_that_no_folder_has_changed(serve, browser):
    server = serve(APP)
    command(server, "deploy", server.app, "--user", "root", LATHER_PASSWORD=password_of("root"))
    enter(browser, server, "rights")
    activate(browser, "Change who may use report")
    browser.fill(execute="user:bob")
    browser.click("Save and deploy")
    browser.find(".notice.warn", "No folder has changed")


def test_a_tasks_form_has_lists_optionals_bytes_and_xml(admin, browser, tmp_path):
    enter(browser, admin, "try?service=tasks&operation=pack")
    assert "From the catalogue." in browser.text()
    browser.look("try-form")
    activate(browser, "Remove from lines")
    browser.press("ENTER", "A&1", "TAB", "9007199254740993")
    browser.find('[aria-label="Give label"]').click()
    (tmp_path / "photo").write_bytes(b"\x00\xff")
    browser.driver.find_element("css selector", "[type=file]").send_keys(str(tmp_path / "photo"))
    eventually(lambda: browser.find("[name=photo]").get_property("value") == "AP8=", "the file")
    browser.fill(paper="<wrap kind='gift'/>", extra='{"n": 12345678901234567}', pin="open-sesame")
    browser.press("ENTER")
    assert "1 lines under ***" in envelope_of(browser, "The reply")
    sent = envelope_of(browser, "The request")
    for part in ("<sku>A&amp;1</sku><count>9007199254740993</count>", "AP8=", 'kind="gift"', "12345678901234567"):
        assert part in sent
    assert "<label>" not in sent
    moves = browser.rows(".moves")
    assert "caller root" in next(row[4] for row in moves if row[1] == "access")
    browser.look("try-answered")


def test_a_foreign_contracts_form_has_choices_and_types_and_its_envelope_can_be_edited(admin, browser):
    enter(browser, admin, "try")
    browser.fill(service="shop")
    browser.fill(speed="fast", **{"one of": "voucher"}, voucher="many", type="Locker", box="7")
    browser.find('[aria-label="note is nil"]').click()
    browser.click("Send")
    browser.find(".problem", "voucher: expected")
    browser.look("try-choices")
    browser.fill(voucher="12")
    browser.click("Send")
    sent = envelope_of(browser, "The request")
    for part in ("<speed>fast</speed><voucher>12</voucher>", "Locker", "<box>7</box>", 'nil="true"', "</Till>"):
        assert part in sent
    browser.find(".badge", "answered")

    browser.click("Edit the envelope")
    area = browser.find("[name=envelope]")
    browser.script("arguments[0].value = arguments[0].value.replace('fast', 'sideways')", area)
    browser.click("Send")
    browser.find(".badge", "InvalidInput")
    assert "sideways" in envelope_of(browser, "The reply")
    browser.look("try-envelope")
